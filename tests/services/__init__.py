"""Real MariaDB, OpenSearch and Scrapyd servers on loopback, for development and tests.

`python -m tests.services start|stop|status [NAME...]` manages one of each on a fixed port.
"""

from tests.services.kinds import MariaDB, OpenSearch, Scrapyd, shared
from tests.services.service import Service, ServiceError, free_port, running

__all__ = [
    "MariaDB",
    "OpenSearch",
    "Scrapyd",
    "Service",
    "ServiceError",
    "free_port",
    "running",
    "shared",
]
