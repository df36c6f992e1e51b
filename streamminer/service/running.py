"""Either kind of service, for annotations: importing a group's would load the Kafka client."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from streamminer.service.group.service import GroupService
    from streamminer.service.service import Service

Running: TypeAlias = "Service | GroupService"
