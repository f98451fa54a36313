"""A `python` that forks from a process which has already imported the slow libraries.

It imports nothing of huaslim, so each command still runs the code of the folder that it is in.
"""

import json
import os
import runpy
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

SLOW = "torch._dynamo pandas sklearn.linear_model scipy.stats matplotlib.figure numba wordfreq "
SLOW += "transformers.models.bert.modeling_bert transformers.models.auto.modeling_auto "
SLOW += "transformers.models.auto.tokenization_auto pyarrow.parquet textblob.en"
CLIENT = """#!{python} -S
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect({address!r})
    command = json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)])
    socket.send_fds(server, [command.encode()], [1, 2])
    server.shutdown(socket.SHUT_WR)
    sys.exit(int(server.recv(8) or 1))
"""


@contextmanager
def warm_python(folder):
    """Yields a folder for PATH. The modules that commands import go to `folder`/imported."""
    (programs := folder / "programs").mkdir()
    with TemporaryDirectory() as short, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{short}/socket")
        listener.listen()
        (programs / "python").write_text(CLIENT.format(python=sys.executable, address=address))
        (programs / "python").chmod(0o755)
        command = [sys.executable, __file__, str(listener.fileno()), folder / "imported"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield programs
            finally:
                server.kill()


def answer(connection, log):
    start, streams, *_ = socket.recv_fds(connection, 1_024, 2)
    sys.argv, folder, environment = json.loads(start + connection.makefile("rb").read())
    os.dup2(streams[0], 1), os.dup2(streams[1], 2), os.chdir(folder)
    os.environ.update(environment)
    sys.path[0], status = folder, 0
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except BaseException as error:
        traceback.print_exc()
        status = getattr(error, "code", 1)
    with log.open("a") as file:
        print(*(name for name in sys.modules if name.startswith("huaslim")), file=file)
    sys.stdout.flush(), sys.stderr.flush()
    connection.sendall(str(status).encode())


if __name__ == "__main__":
    list(map(import_module, SLOW.split()))
    listener = socket.socket(fileno=int(sys.argv[1]))
    while True:
        with listener.accept()[0] as connection:
            if not os.fork():
                answer(connection, Path(sys.argv[2]))
                os._exit(0)
            os.wait()
