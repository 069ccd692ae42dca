"""An export that parses a file must be admitted by the job queue, with an estimate of at least the file's size."""

import math

import pandas as pd
import pytest

from logreg import DataError
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export import result_tables
from logreg.export.result_tables import build_predictions_table
from logreg.runtime import job_queue
from logreg.ui.prediction_panel import _get_predictions

CONTENT = ("id,dose,y\n" + "".join(f"{row:03},{row % 7}.5,{row % 2}\n" for row in range(40))).encode()


@pytest.mark.parametrize("export", [build_predictions_table, lambda run: _get_predictions(run, CONTENT, True)])
def test_an_export_is_refused_without_memory_and_succeeds_with_it(export, monkeypatch):
    run = Run(Experiment(data=UPLOAD, file=DataFile("doses.csv", CONTENT)))
    _ = run.fit_result, run.report_run.fit_result  # cached, so that only the export needs memory
    monkeypatch.setattr(job_queue, "SMALL_JOB_BYTES", len(CONTENT))
    monkeypatch.setattr(job_queue.QUEUE, "budget", 1)
    with pytest.raises(DataError, match="GB of memory"):
        export(run)
    monkeypatch.setattr(job_queue.QUEUE, "budget", math.inf)
    export(run)


def test_a_csv_is_encoded_in_the_queue_and_its_chunks_join_into_one_table(monkeypatch):
    frame = pd.DataFrame({"name": ["=a", "b", "c"], "p": [0.5, 1.0, 0.25]})
    monkeypatch.setattr(result_tables, "CSV_CHUNK_CELLS", 3)
    assert result_tables.to_csv_bytes(frame) == b"\xef\xbb\xbfname,p\r\n'=a,0.5\r\nb,1.0\r\nc,0.25\r\n"
    monkeypatch.setattr(job_queue, "SMALL_JOB_BYTES", 0)
    monkeypatch.setattr(job_queue.QUEUE, "budget", 1)
    with pytest.raises(DataError, match="GB of memory"):
        result_tables.to_csv_bytes(frame)
