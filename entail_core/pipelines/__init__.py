"""The jobs. This is the only code that imports Ray."""

import os

# Ray reads this once, on import. It keeps an embedded Ray on loopback; a user's cluster is left as it is.
if not os.environ.get("RAY_ADDRESS"):
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
