"""Index motion capture, search it by example and tag style and performer."""

import os

from mocapstyle.choices import TrainingOptions
from mocapstyle.errors import MocapError
from mocapstyle.library import Library

# Unless this is set when it is imported, ONNX Runtime stores a device id and sends telemetry to Microsoft. Nothing
# above imports it, and worker processes inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Library", "MocapError", "TrainingOptions"]
__version__ = "0.3.0"
