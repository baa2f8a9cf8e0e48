"""Every read for people. Rows are plain dicts with the API's field names, and long lists come in pages."""

from onbeat.store.reports.jobs import JobReports
from onbeat.store.reports.pulse import PulseReports
from onbeat.store.reports.reader import Row
from onbeat.store.reports.runs import RunReports

__all__ = ["Reports", "Row"]


class Reports(RunReports, JobReports, PulseReports):
    """`Reports(link, namespace)`. Each method raises StoreError."""
