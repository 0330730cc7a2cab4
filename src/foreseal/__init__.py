"""Release, verify and score benchmarks that anyone can check.

The names below are the whole public interface; every subpackage is private. Each name is
imported on first use, so that a command pays only for what it runs.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from foreseal.support import VERSION as __version__

if TYPE_CHECKING:
    from foreseal.builders.build import build as build
    from foreseal.builders.init import init as init
    from foreseal.builders.report import BuildReport as BuildReport
    from foreseal.protocols.papers.ideas.results import IdeasResult as IdeasResult
    from foreseal.protocols.papers.ideas.judge.judging import JudgeReport as JudgeReport
    from foreseal.protocols.papers.ideas.judge.judging import judge as judge
    from foreseal.protocols.papers.calibration.calibrating import sample as sample
    from foreseal.protocols.papers.calibration.calibrating import SampleReport as SampleReport
    from foreseal.protocols.papers.calibration.calibrating import calibrate as calibrate
    from foreseal.protocols.papers.calibration.calibrating import CalibrationReport as CalibrationReport
    from foreseal.protocols.papers.survey.report import TermsReport as TermsReport
    from foreseal.protocols.papers.survey.survey import terms as terms
    from foreseal.evaluate.leaderboard.check import verify_page as verify_page
    from foreseal.evaluate.leaderboard.make import leaderboard as leaderboard
    from foreseal.evaluate.leaderboard.results import Leaderboard as Leaderboard
    from foreseal.protocols.papers.attention.scoring import TaskResult as TaskResult
    from foreseal.evaluate.score import ScoreReport as ScoreReport
    from foreseal.evaluate.score import score as score
    from foreseal.forecast.search.bm25 import Hit as Hit
    from foreseal.protocols.papers.ideas.mdf.hindsight import mdf_labels as mdf_labels
    from foreseal.protocols.papers.ideas.mdf.rubrics import mdf_rubrics as mdf_rubrics
    from foreseal.protocols.papers.ideas.mdf.prior import mdf_prior as mdf_prior
    from foreseal.protocols.papers.ideas.mdf.realization import mdf_realization as mdf_realization
    from foreseal.protocols.papers.ideas.mdf.checkpoint import mdf_seal as mdf_seal
    from foreseal.protocols.papers.ideas.mdf.checkpoint import CheckpointReport as CheckpointReport
    from foreseal.protocols.papers.ideas.mdf.stages import StageReport as StageReport
    from foreseal.evaluate.check import check as check
    from foreseal.evaluate.check import CheckReport as CheckReport
    from foreseal.forecast.export import export as export
    from foreseal.forecast.export import ExportReport as ExportReport
    from foreseal.forecast.serve import serve as serve
    from foreseal.forecast.serve import ServeReport as ServeReport
    from foreseal.forecast.ensemble import ensemble as ensemble
    from foreseal.forecast.ensemble import EnsembleReport as EnsembleReport
    from foreseal.workflows.collect import collect as collect
    from foreseal.workflows.collect import CollectReport as CollectReport
    from foreseal.forecast.merge import MergeReport as MergeReport
    from foreseal.forecast.merge import merge as merge
    from foreseal.forecast.run import RunReport as RunReport
    from foreseal.forecast.run import run as run
    from foreseal.forecast.search.query import SearchReport as SearchReport
    from foreseal.forecast.search.query import search as search
    from foreseal.forecast.view import Forecaster as Forecaster
    from foreseal.protocols.papers.ideas.records import RenderedEpisode as RenderedEpisode
    from foreseal.protocols.papers.attention.rendering import RenderedQuestion as RenderedQuestion
    from foreseal.forecast.view import View as View
    from foreseal.builders.report import DiffReport as DiffReport
    from foreseal.builders.diff import diff as diff
    from foreseal.release.write_seal import SealReport as SealReport
    from foreseal.release.write_seal import seal as seal
    from foreseal.support.errors import CheckError as CheckError
    from foreseal.support.errors import ForesealError as ForesealError
    from foreseal.support.errors import IncompleteError as IncompleteError
    from foreseal.support.errors import InputError as InputError
    from foreseal.schemas.findings import Finding as Finding
    from foreseal.protocols.papers.rules.paper import Paper as Paper
    from foreseal.schemas.published import schema as schema
    from foreseal.schemas.runs import Model as Model
    from foreseal.verify.forecasts import verify_forecast as verify_forecast
    from foreseal.verify.report import ForecastReport as ForecastReport
    from foreseal.verify.report import VerifyReport as VerifyReport
    from foreseal.verify.stamps import StampReport as StampReport
    from foreseal.verify.stamps import verify_stamp as verify_stamp
    from foreseal.verify.steps import verify as verify
    from foreseal.workflows.amend import AmendReport as AmendReport
    from foreseal.workflows.amend import amend as amend
    from foreseal.workflows.attest import AttestReport as AttestReport
    from foreseal.workflows.attest import sign as sign
    from foreseal.workflows.attest import stamp as stamp
    from foreseal.workflows.rounds.close import CloseReport as CloseReport
    from foreseal.workflows.rounds.close import close as close
    from foreseal.workflows.demo.tour import DemoReport as DemoReport
    from foreseal.workflows.demo.tour import demo as demo
    from foreseal.workflows.demo.practice import practice_authority as practice_authority
    from foreseal.workflows.download import DownloadReport as DownloadReport
    from foreseal.workflows.download import download as download
    from foreseal.workflows.rounds.freeze import FreezeReport as FreezeReport
    from foreseal.workflows.rounds.freeze import freeze as freeze
    from foreseal.protocols.papers.harvest.harvest import HarvestReport as HarvestReport
    from foreseal.protocols.papers.harvest.harvest import harvest as harvest
    from foreseal.protocols.papers.attention.labeller.labelling import LabelReport as LabelReport
    from foreseal.protocols.papers.attention.labeller.labelling import label as label
    from foreseal.workflows.publish import PublishReport as PublishReport
    from foreseal.workflows.publish import publish as publish
    from foreseal.protocols.plugin import Protocol as Protocol
    from foreseal.schemas.base import Record as Record
    from foreseal.schemas.recipe import Recipe as Recipe
    from foreseal.builders.draft import Draft as Draft
    from foreseal.schemas.metrics import Metric as Metric
    from foreseal.protocols.questions.records import Question as Question
    from foreseal.protocols.questions.types.binary import BinaryResult as BinaryResult
    from foreseal.protocols.questions.types.choice import ChoiceResult as ChoiceResult
    from foreseal.protocols.questions.types.number import NumberResult as NumberResult
    from foreseal.protocols.questions.convert.conversion import ConvertReport as ConvertReport
    from foreseal.protocols.questions.convert.conversion import convert as convert
    from foreseal.workflows.rounds.submit import SubmitReport as SubmitReport
    from foreseal.workflows.rounds.submit import submit as submit
    from foreseal.workflows.rounds.reveal import RevealReport as RevealReport
    from foreseal.workflows.rounds.reveal import reveal as reveal
    from foreseal.verify.rosters import RosterReport as RosterReport
    from foreseal.verify.rosters import verify_roster as verify_roster
    from foreseal.workflows.audit import AuditReport as AuditReport
    from foreseal.workflows.audit import audit as audit
    from foreseal.workflows.advance.advancing import AdvanceReport as AdvanceReport
    from foreseal.workflows.advance.advancing import advance as advance
    from foreseal.workflows.rounds.resolve import resolve as resolve

_HOMES = {
    "build": "builders.build",
    "init": "builders.init",
    "BuildReport": "builders.report",
    "IdeasResult": "protocols.papers.ideas.results",
    "JudgeReport": "protocols.papers.ideas.judge.judging",
    "judge": "protocols.papers.ideas.judge.judging",
    "sample": "protocols.papers.calibration.calibrating",
    "SampleReport": "protocols.papers.calibration.calibrating",
    "calibrate": "protocols.papers.calibration.calibrating",
    "CalibrationReport": "protocols.papers.calibration.calibrating",
    "TermsReport": "protocols.papers.survey.report",
    "terms": "protocols.papers.survey.survey",
    "verify_page": "evaluate.leaderboard.check",
    "leaderboard": "evaluate.leaderboard.make",
    "Leaderboard": "evaluate.leaderboard.results",
    "TaskResult": "protocols.papers.attention.scoring",
    "ScoreReport": "evaluate.score",
    "score": "evaluate.score",
    "Hit": "forecast.search.bm25",
    "mdf_labels": "protocols.papers.ideas.mdf.hindsight",
    "mdf_rubrics": "protocols.papers.ideas.mdf.rubrics",
    "mdf_prior": "protocols.papers.ideas.mdf.prior",
    "mdf_realization": "protocols.papers.ideas.mdf.realization",
    "mdf_seal": "protocols.papers.ideas.mdf.checkpoint",
    "CheckpointReport": "protocols.papers.ideas.mdf.checkpoint",
    "StageReport": "protocols.papers.ideas.mdf.stages",
    "check": "evaluate.check",
    "CheckReport": "evaluate.check",
    "export": "forecast.export",
    "ExportReport": "forecast.export",
    "serve": "forecast.serve",
    "ServeReport": "forecast.serve",
    "ensemble": "forecast.ensemble",
    "EnsembleReport": "forecast.ensemble",
    "collect": "workflows.collect",
    "CollectReport": "workflows.collect",
    "MergeReport": "forecast.merge",
    "merge": "forecast.merge",
    "RunReport": "forecast.run",
    "run": "forecast.run",
    "SearchReport": "forecast.search.query",
    "search": "forecast.search.query",
    "Forecaster": "forecast.view",
    "RenderedEpisode": "protocols.papers.ideas.records",
    "RenderedQuestion": "protocols.papers.attention.rendering",
    "View": "forecast.view",
    "DiffReport": "builders.report",
    "diff": "builders.diff",
    "SealReport": "release.write_seal",
    "seal": "release.write_seal",
    "CheckError": "support.errors",
    "ForesealError": "support.errors",
    "IncompleteError": "support.errors",
    "InputError": "support.errors",
    "Finding": "schemas.findings",
    "Paper": "protocols.papers.rules.paper",
    "schema": "schemas.published",
    "Model": "schemas.runs",
    "verify_forecast": "verify.forecasts",
    "ForecastReport": "verify.report",
    "VerifyReport": "verify.report",
    "StampReport": "verify.stamps",
    "verify_stamp": "verify.stamps",
    "verify": "verify.steps",
    "AmendReport": "workflows.amend",
    "amend": "workflows.amend",
    "AttestReport": "workflows.attest",
    "sign": "workflows.attest",
    "stamp": "workflows.attest",
    "CloseReport": "workflows.rounds.close",
    "close": "workflows.rounds.close",
    "DemoReport": "workflows.demo.tour",
    "demo": "workflows.demo.tour",
    "practice_authority": "workflows.demo.practice",
    "DownloadReport": "workflows.download",
    "download": "workflows.download",
    "FreezeReport": "workflows.rounds.freeze",
    "freeze": "workflows.rounds.freeze",
    "HarvestReport": "protocols.papers.harvest.harvest",
    "harvest": "protocols.papers.harvest.harvest",
    "LabelReport": "protocols.papers.attention.labeller.labelling",
    "label": "protocols.papers.attention.labeller.labelling",
    "PublishReport": "workflows.publish",
    "publish": "workflows.publish",
    "Protocol": "protocols.plugin",
    "Record": "schemas.base",
    "Recipe": "schemas.recipe",
    "Draft": "builders.draft",
    "Metric": "schemas.metrics",
    "Question": "protocols.questions.records",
    "BinaryResult": "protocols.questions.types.binary",
    "ChoiceResult": "protocols.questions.types.choice",
    "NumberResult": "protocols.questions.types.number",
    "ConvertReport": "protocols.questions.convert.conversion",
    "convert": "protocols.questions.convert.conversion",
    "SubmitReport": "workflows.rounds.submit",
    "submit": "workflows.rounds.submit",
    "RevealReport": "workflows.rounds.reveal",
    "reveal": "workflows.rounds.reveal",
    "RosterReport": "verify.rosters",
    "verify_roster": "verify.rosters",
    "AuditReport": "workflows.audit",
    "audit": "workflows.audit",
    "AdvanceReport": "workflows.advance.advancing",
    "advance": "workflows.advance.advancing",
    "resolve": "workflows.rounds.resolve",
}
__all__ = sorted(_HOMES)


class _Face(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'foreseal' has no attribute {name!r}")
        return getattr(import_module(f"foreseal.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the subpackage `verify` must not hide the function of that name.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*__all__, "__version__"]


sys.modules[__name__].__class__ = _Face
