"""A zip file as a folder."""

import contextlib
import copy
import io
import lzma
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import inflate64

from rcc.basics.errors import InputError, located
from rcc.basics.scratch import scratch_folder
from rcc.basics.text_files import MEGABYTE, require_file, require_size

ARCHIVE_INDEX = "experiment.json"
MAX_ZIP_BYTES = 20_000 * MEGABYTE
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_MEMBERS = 100_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeDecodeError)

_DEFLATE64 = 9
_ENCRYPTED = 1
_PACKED_CHUNK = 1024
"""Small, since it may unpack to 30,000 times its size."""


class Zip(zipfile.ZipFile):
    """For reading. It adds Deflate64, which Windows writes and Python lacks."""

    def open(self, name: str | zipfile.ZipInfo, *arguments: Any, **options: Any) -> IO[bytes]:
        member = name if isinstance(name, zipfile.ZipInfo) else self.getinfo(name)
        if member.flag_bits & _ENCRYPTED:
            raise InputError("the zip has a password; unpack it, and give the folder")
        if member.compress_type == _DEFLATE64:
            return self._inflated(member)
        try:
            return super().open(member, *arguments, **options)
        except NotImplementedError:
            raise InputError("the zip is packed by a method that is not read; unpack it, and give the folder") from None

    def _inflated(self, member: zipfile.ZipInfo) -> IO[bytes]:
        # Described as stored and with no checksum, the member gives its packed bytes.
        raw = copy.copy(member)
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
        del raw.CRC
        inflater, content = inflate64.Inflater(), io.BytesIO()
        with super().open(raw) as packed, contextlib.suppress(ValueError):  # damage, which the checksum then shows
            while content.tell() <= member.file_size and (chunk := packed.read(_PACKED_CHUNK)):
                content.write(inflater.inflate(chunk))
        if content.tell() != member.file_size or zlib.crc32(content.getvalue()) != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} fails its checksum")
        content.seek(0)
        return content


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def is_experiment_archive(path: Path) -> bool:
    """Whether `rcc export` wrote it. A zip that cannot be opened is refused."""
    if not is_zip(path):
        return False
    with damage_refused(path), Zip(path) as packed:
        return ARCHIVE_INDEX in packed.namelist()


@contextlib.contextmanager
def unpacked(path: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """A temporary folder with the zip's files. Those of other types are there by name only."""
    with scratch_folder() as folder:
        with damage_refused(path), Zip(path) as packed:
            members = [member for member in packed.infolist() if not member.is_dir()]
            if ARCHIVE_INDEX in packed.namelist():
                raise InputError("this is a whole experiment; bring it in with `rcc import`, then use its designs")
            if len(members) > MAX_MEMBERS:
                raise InputError(f"it holds {len(members):,} files and the limit is {MAX_MEMBERS:,}; split it up")
            wanted = {member for member in members if Path(member.filename).suffix.lower() in suffixes}
            require_size(sum(member.file_size for member in wanted), MAX_UNPACKED_BYTES, "the unpacked zip")
            for member in members:
                name = Path(member.filename.replace("\\", "/"))
                if name.is_absolute() or ".." in name.parts:
                    raise InputError(f"{member.filename[:60]!r} leads out of the zip; pack the folder again")
                (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
                with packed.open(member) if member in wanted else contextlib.nullcontext() as content:
                    target.write_bytes(content.read(member.file_size) if content else b"")
        try:
            yield folder
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(path))) from None


@contextlib.contextmanager
def damage_refused(path: Path) -> Iterator[None]:
    """For the code that opens and reads a zip."""
    with located(path):
        require_file(path, MAX_ZIP_BYTES)
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"the zip is cut short or damaged ({error}); copy or export it again") from None
