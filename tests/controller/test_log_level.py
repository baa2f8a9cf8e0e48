import json
import os
import subprocess
import sys


def test_an_unknown_log_level_is_named_and_stops_nothing():
    program = "import logging, onbeat.logs; onbeat.logs.configure(); logging.getLogger('onbeat').info('goes on')"
    env = os.environ | {"ONBEAT_LOG_LEVEL": "verbose"}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, check=True)
    warning, after = (json.loads(line)["message"] for line in done.stderr.splitlines())
    assert "ONBEAT_LOG_LEVEL: 'verbose'" in warning and after == "goes on"
