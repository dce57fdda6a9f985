"""The model file: one zip of JSON and plain arrays. Opening it runs no code from it."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array, Form, UnknownFormError
from profiler.model.recipe import Recipe
from profiler.registry import LEARNERS, TASKS, VIEWS, Registry

FORMAT, VERSION = "profiler-model", 2
#: For a format version, what changes its manifest and arrays, in place, into the next version's.
#: Format 1 needs none: format 2 only added kinds of form, and fields with defaults.
MIGRATIONS: dict[int, Callable[[dict[str, Any], dict[str, Array]], None]] = {}
MANIFEST, SEAL = "model.json", "seal"
#: A zip whose first entry is the manifest. An entry's name follows a header of 30 bytes.
FILE_START = re.compile(rb"PK\x03\x04.{26}" + re.escape(MANIFEST.encode()), re.DOTALL)
# Imported only when a model has a form of that prefix.
FORM_MODULES = {
    "learn": "profiler.learn.forms",
    "text": "profiler.text.forms",
    "events": "profiler.events.forms",
    "tabular": "profiler.tabular.forms",
}

Root = TypeVar("Root", bound=Form)


class Savable(Protocol):
    """What the file needs of a `Model`."""

    @property
    def task(self) -> str: ...
    @property
    def distribution(self) -> str | None: ...
    @property
    def recipe(self) -> Recipe: ...
    def to_arrays(self) -> tuple[Any, dict[str, Array]]: ...


def is_model_file(path: str | PathLike[str]) -> bool:
    """Whether a file is a model of any task and format version, even one that was cut short."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            if not FILE_START.match(file.read(64)):
                return False
            with zipfile.ZipFile(file) as archive:
                _manifest(archive)
    except zipfile.BadZipFile:
        return True  # It starts as a model does, and has lost its end.
    except Exception:  # Another program's file can fail in any way.
        return False
    return True


def check_replaceable(path: str | PathLike[str]) -> None:
    """Refuse to save a model over a file that holds anything but a model."""
    target = Path(path)
    with suppress(OSError):  # Writing explains a path that cannot be examined.
        if target.is_file() and target.stat().st_size and not is_model_file(target):
            raise ProfilerError(
                f"cannot write {path}: it exists and is not a model; "
                "choose another name, or delete it"
            )


def write_model(model: Savable, path: str | PathLike[str]) -> None:
    """Write ``model``. The same model always gives the same bytes."""
    from profiler.io.output import atomic_output

    check_replaceable(path)
    description, arrays = model.to_arrays()
    arrays = {
        name: np.asarray(array, array.dtype.newbyteorder("<")) for name, array in arrays.items()
    }
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "task": model.task,
        "distribution": model.distribution,
        "parts": _plugin_parts(model.recipe),
        "arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()},
        "model": description,
    }
    with atomic_output(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest), zipfile.ZIP_DEFLATED)
        # Weights barely compress, and unpacking them would be most of a short run's time.
        for name, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(f"arrays/{name}"), array.tobytes())
        archive.writestr(zipfile.ZipInfo(SEAL), _seal(archive))


def read_model(path: str | PathLike[str], root: type[Root]) -> Root:
    """Read a model file as the form ``root``, after importing the plugins that define its forms."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            _check_readable(archive, manifest["version"])
            arrays = {
                name: _array(archive, name, *form) for name, form in manifest["arrays"].items()
            }
        for version in range(manifest["version"], VERSION):
            if version in MIGRATIONS:
                MIGRATIONS[version](manifest, arrays)
        _import_forms(manifest)
        return root.from_arrays(manifest["model"], arrays)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ProfilerError(f"cannot open the model {path}: {error.strerror}") from error
    except UnknownFormError as error:
        raise ProfilerError(
            f"{path}: {error}; import or install the code that defines it"
        ) from error
    except ProfilerError as error:
        raise ProfilerError(f"{path}: {error}") from error
    except Exception as error:
        # A damaged archive or description can fail in any way, and they all mean the same.
        raise ProfilerError(f"{path} is not a model, or is damaged ({error})") from error


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if archive.getinfo(MANIFEST).file_size > limits.MODEL_JSON_BYTES:
        raise ProfilerError(f"its JSON is over the limit of {limits.MODEL_JSON_BYTES:,} bytes")
    manifest: dict[str, Any] = json.loads(_read(archive, MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("another program's file")
    return manifest


def _check_readable(archive: zipfile.ZipFile, version: int) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > limits.MODEL_BYTES:
        raise ProfilerError(f"it unpacks to more than the limit of {limits.MODEL_BYTES:,} bytes")
    if version < 1:
        raise ValueError(f"there is no format {version}")
    if version > VERSION:
        raise ProfilerError(
            f"its format is version {version} and this release reads up to {VERSION}; "
            "upgrade to a newer release"
        )
    if _read(archive, SEAL) != _seal(archive):
        raise ValueError("it was changed after it was saved")


def _seal(archive: zipfile.ZipFile) -> bytes:
    """A digest of the entries' checksums. Those catch damage; this catches a repacked edit."""
    entries = sorted((one.filename, one.CRC) for one in archive.infolist() if one.filename != SEAL)
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest().encode()


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    # Asking for the stated size keeps an entry that understates it from filling memory.
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)


def _array(archive: zipfile.ZipFile, name: str, dtype: str, shape: list[int]) -> Array:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"array {name} is not numeric")
    return np.frombuffer(_read(archive, f"arrays/{name}"), dtype).reshape(shape)


def _import_forms(manifest: dict[str, Any]) -> None:
    _load_plugin(TASKS, manifest["task"], manifest["distribution"])
    kinds = set(_kinds(manifest["model"]))
    for prefix in {kind.partition(".")[0] for kind in kinds} & {*FORM_MODULES}:
        import_module(FORM_MODULES[prefix])
    # A plugin's view or learner imports training libraries, so it is loaded only for its forms.
    for group, kind, distribution in () if all(map(Form.is_defined, kinds)) else manifest["parts"]:
        if distribution is not None:
            _load_plugin(VIEWS if group == VIEWS.group else LEARNERS, kind, distribution)


def _load_plugin(registry: Registry, name: str, distribution: str | None) -> None:
    if name not in registry:
        remedy = (
            f"install the plugin {distribution}"
            if distribution
            else f"it came from no package, so call register_{registry.kind} with its class first"
        )
        raise ProfilerError(
            f"the model needs the {registry.kind} {name!r}, which is missing; {remedy}"
        )
    registry.get(name)


def _kinds(description: Any) -> Iterator[str]:
    if isinstance(description, dict):
        if isinstance(description.get("form"), str):
            yield description["form"]
        description = description.values()
    for part in description:
        if isinstance(part, dict | list):
            yield from _kinds(part)


def _plugin_parts(recipe: Recipe) -> list[tuple[str, str, str | None]]:
    """The group, kind and distribution of each view and learner that is not built in."""
    learners = [*recipe.members.values(), *filter(None, [recipe.stack])]
    return [
        (registry.group, kind, registry.distribution(kind))
        for registry, parts in ((LEARNERS, learners), (VIEWS, recipe.views.values()))
        for kind in sorted({part["kind"] for part in parts} - {"blend", *registry.built_in})
    ]
