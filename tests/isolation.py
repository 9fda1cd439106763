"""For running other makers' programs with no network but loopback. This needs Linux, with util-linux and iproute2."""

import os

SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
# The words before a command.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
