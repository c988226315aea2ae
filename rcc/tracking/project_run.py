"""Ends the run that `mlflow run` made, which MLflow leaves RUNNING if its own process is killed."""

import contextlib
from collections.abc import Iterator

from rcc.basics.errors import InputError
from rcc.basics.interrupts import is_interrupt, uninterrupted
from rcc.tracking.claims import Claims
from rcc.tracking.connection import current_uri, database_of
from rcc.tracking.store import Store, StoreError


@contextlib.contextmanager
def ending(run_id: str) -> Iterator[None]:
    """Sign the run while the block lasts, and then give it the block's outcome, unless it has one by then."""
    if (database := str(database_of(current_uri()))) in current_uri() and "?" in database:
        raise InputError(
            f"MLflow has cut the path {database} at its ?, and put its run in another file; "
            "set MLFLOW_TRACKING_URI=sqlite:///mlflow.db, or use `rcc`"
        )
    store, status = Store(create=False, project_run=run_id), "FINISHED"
    with Claims(store) as claims:
        try:
            claims.claim(run_id, {})
            yield
        except BaseException as error:
            status = "KILLED" if is_interrupt(error) else "FAILED"
            raise
        finally:
            with uninterrupted(), contextlib.suppress(StoreError):
                if store.run(run_id).status == "RUNNING":
                    store.client.set_status(run_id, status)
