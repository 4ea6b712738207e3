"""Runs a command, then prints its milliseconds and its peak resident bytes."""
import resource
import subprocess
import sys
import time

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
elapsed = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(1000 * elapsed, peak if sys.platform == "darwin" else 1024 * peak)
