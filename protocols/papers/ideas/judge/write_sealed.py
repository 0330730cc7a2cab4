"""Sealing and signing a folder of judgments."""

from pathlib import Path

from msgspec.structs import replace

from foreseal.protocols.papers.ideas.judge.judgments import (
    CALIBRATED,
    EPISODES,
    MANIFEST,
    JudgmentsManifest,
)
from foreseal.protocols.papers.rules.calibrations import Calibration
from foreseal.release import layout
from foreseal.release.sealed import Sealed
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.release.write_seal import require_unsealed, seal_folder
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath


def seal_judgments(root: Path, manifest: JudgmentsManifest, key: StrPath | None) -> str:
    """Complete a staging folder that holds the episodes, and return its digest."""
    write_files(root, {MANIFEST: canonical.document(manifest)})
    digest = seal_folder(root).digest
    if key is not None:
        signature, _ = make_signature((root / layout.SUMS).read_bytes(), key)
        write_files(root, {f"{layout.ATTESTATIONS}/judge.sig": signature})
    return digest


def carrying(manifest: JudgmentsManifest, calibration: Calibration) -> JudgmentsManifest:
    """The manifest with a calibration. Raises InputError unless that is of this very judge."""
    calibrated = replace(manifest, format=CALIBRATED, calibration=calibration)
    if calibrated.has_foreign_calibration:
        raise InputError(
            "the calibration is not of this judge: the model, its settings and overrides, the embedder "
            "and the prompts must all be those of the judgments that were sampled"
        )
    return calibrated


def copy_judgments(
    source: Path, target: Path, calibration: Calibration, key: StrPath | None
) -> str:
    """Write the same judgments with a calibration, and return the copy's digest."""
    if key is None and any((source / layout.ATTESTATIONS).glob("*.sig")):
        raise InputError(f"{source}: it is signed, and a copy would not be; pass --key")
    require_unsealed(target)
    sealed = Sealed.at(source)
    manifest = carrying(sealed.document(MANIFEST, JudgmentsManifest), calibration)
    with new_folder(target) as root:
        write_files(root, {EPISODES: sealed.read(EPISODES, None)})
        return seal_judgments(root, manifest, key)
