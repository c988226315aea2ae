"""The methods of `Experiment` that say what the store holds, and take searches out of it."""

from typing import TYPE_CHECKING

from rcc.api.base import ExperimentBase, command

if TYPE_CHECKING:
    from rcc.commands.remove import Moved
    from rcc.commands.status import Status


class StoreCommands(ExperimentBase):
    @command
    def status(self) -> "Status":
        """List searches with their progress, their best design, their failures and the command that resumes each.

        An `Experiment` that was given a name lists its own. One without lists those of every experiment in the store.

        Returns:
            `.experiments`, each with its `.searches` and those that were `.removed`.

        Raises:
            InputError: There is no such store or experiment.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("one", workers=1)
            >>> _ = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)
            >>> [(search.state, search.designs) for search in lab.status().experiments[0].searches]
            [('finished', 1)]
        """
        from rcc.commands.status import status

        return status(self._dispatcher.site)

    @command
    def remove(self, search: str) -> "Moved":
        """Take a search and its designs out of the experiment. `restore` brings them back, until `mlflow gc` runs.

        Args:
            search: Its id, as `status` lists it, or the start of that.

        Returns:
            The `.search`, how many `.designs` went with it, and the command to `.undo` this.

        Raises:
            InputError: No search has that id, several start with it, or the search is running.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("mistake", workers=1)
            >>> search = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)["search"][0]
            >>> lab.remove(search).designs, len(lab.designs())
            (1, 0)
        """
        from rcc.commands.remove import remove

        return remove(self._dispatcher.open_store(create=False), search)

    @command
    def restore(self, search: str) -> "Moved":
        """Bring back a search and its designs, be it removed by `remove` or deleted in MLflow's UI.

        Args:
            search: Its id, as `status` lists it, or the start of that.

        Returns:
            The `.search`, how many `.designs` it has again, and the command to `.undo` this.

        Raises:
            InputError: No removed search has that id, or its arm's name has since been given to other settings.

        Example:
            >>> import rcc
            >>> lab = rcc.Experiment("regret", workers=1)
            >>> search = lab.evaluate([[3, 3]], ppo_steps=0, budget=2)["search"][0]
            >>> _ = lab.remove(search)
            >>> lab.restore(search).designs
            1
        """
        from rcc.commands.remove import restore

        return restore(self._dispatcher.open_store(create=False), search)
