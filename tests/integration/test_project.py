"""Repository rules: import layering and the size of the sample data."""

from builders import ROOT
from check_imports import find_violations


def test_import_check_with_forbidden_imports_reports_each_kind(tmp_path):
    (tmp_path / "hydrology").mkdir()
    (tmp_path / "hydrology" / "a.py").write_text(
        "from ..core.job import Job\nfrom ..io import grid\nimport qgis.core\nfrom sklearn "
        "import svm"
    )
    assert [fault.split()[-1] for fault in find_violations(tmp_path)] == ["io", "qgis", "sklearn"]


def test_sample_data_in_total_is_under_one_megabyte():
    assert sum(path.stat().st_size for path in (ROOT / "resources" / "sample").iterdir()) < 1e6
