"""Usage: makers.py MODEL < PCM. Prints the features of 16 kHz sound, and a model's probability after each three."""

import json
import sys

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model


def main(name: str, pcm: bytes) -> None:
    model = MicroWakeWord.from_builtin(Model(name))
    windows = list(MicroWakeWordFeatures().process_streaming(pcm))
    probabilities: list[float] = []
    for count, window in enumerate(windows, 1):
        model.process_streaming_prob(window)
        if count % model.stride == 0:
            probabilities.append(model._probabilities[-1])  # what it returns is a mean of several
    json.dump({"features": [window.ravel().tolist() for window in windows], "probabilities": probabilities}, sys.stdout)


main(sys.argv[1], sys.stdin.buffer.read())
