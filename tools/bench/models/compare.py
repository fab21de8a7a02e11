"""Holds the runtime to ONNX Runtime's results and times. Usage: compare.py BUILD FOLDER"""

import pathlib
import statistics
import subprocess
import sys
import time
from typing import Any

import networks
import numpy
import onnx
import onnxruntime

TARGET = 1.1
TURNS = 15  # that each side takes, so that a change in the machine's load falls on both
TURN_SECONDS = 0.25
PAUSE_SECONDS = 0.1  # in which the threads of the side that has just run stop spinning


def open_session(folder: pathlib.Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(folder / "model.onnx", options)


def save_test(folder: pathlib.Path, model: onnx.ModelProto, given: Any, expected: Any) -> None:
    """Writes a folder for 'racebench model --check'. By default it expects what the peer gives."""
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    if expected is None:
        expected = open_session(folder, 1).run(None, {"x": given})[0]
    onnx.save_tensor(onnx.numpy_helper.from_array(given), data / "input_0.pb")
    onnx.save_tensor(onnx.numpy_helper.from_array(expected), data / "output_0.pb")


def save_light_networks(root: pathlib.Path) -> None:
    """Those of the onnx package, whose outputs are for an image that rises from 0 to 1."""
    count = 3 * 224 * 224
    image = (numpy.arange(count) / count).astype("float32").reshape(1, 3, 224, 224)
    for path in pathlib.Path(onnx.__file__).parent.glob("backend/test/data/light/*.onnx"):
        expected = onnx.load_tensor(path.with_name(f"{path.stem}_output_0.pb"))
        save_test(root / path.stem, onnx.load(path), image, onnx.numpy_helper.to_array(expected))


def time_peer(session: onnxruntime.InferenceSession, given: Any, runs: int) -> float:
    """The median, in seconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        session.run(None, {"x": given})
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_both(build: pathlib.Path, folder: pathlib.Path, given: Any, threads: int) -> bool:
    session = open_session(folder, threads)
    runs = max(3, round(TURN_SECONDS / time_peer(session, given, 3)))
    command = [str(build / "runtime/bench_model"), str(folder), str(threads), str(runs)]
    peer, ours = [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runtime:
        assert runtime.stdin and runtime.stdout
        for _ in range(TURNS):
            time.sleep(PAUSE_SECONDS)
            runtime.stdin.write(b"\n")
            runtime.stdin.flush()
            ours.append(statistics.median(map(float, runtime.stdout.readline().split())))
            time.sleep(PAUSE_SECONDS)
            peer.append(time_peer(session, given, runs))
    ratio = statistics.median(a / b for a, b in zip(ours, peer))
    print(f"{folder.name:10}{threads:8}{statistics.median(peer) * 1000:11.2f} ms"
          f"{statistics.median(ours) * 1000:11.2f} ms{ratio:7.2f}"
          f"{'' if ratio <= TARGET else f'  MISSED: the target is {TARGET}'}", flush=True)
    return ratio <= TARGET


def main(build: pathlib.Path, root: pathlib.Path) -> bool:
    timed = {root / "resnet50": networks.resnet50(), root / "encoder": networks.encoder()}
    for folder, (model, given) in timed.items():
        save_test(folder, model, given, None)
    save_light_networks(root)
    check = subprocess.run([build / "bin/racebench", "model", "--check", *sorted(root.iterdir())])
    print(f"{'network':10}{'threads':>8}{'ONNX Runtime':>14}{'the runtime':>14}{'ratio':>7}")
    met = [time_both(build, folder, given, threads)
           for folder, (_, given) in timed.items() for threads in (1, 2)]
    return check.returncode == 0 and all(met)


if __name__ == "__main__":
    sys.exit(not main(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2])))
