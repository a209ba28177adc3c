"""A Wyoming server for Piper, on standard input and output. Usage: say.py VOICE_FOLDER THREADS LANGUAGE"""

import json
import os
import sys
from pathlib import Path

import onnxruntime
from piper import PiperConfig, PiperVoice
from piper.phonemize_espeak import ESPEAK_DATA_DIR
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize

WIDTH = 2
PAUSE = 0.05  # seconds after a sentence


def load(folder: Path, threads: int) -> PiperVoice:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return PiperVoice(
        config=PiperConfig.from_dict(json.loads((folder / "voice.onnx.json").read_bytes())),
        session=onnxruntime.InferenceSession(str(folder / "voice.onnx"), options, providers=["CPUExecutionProvider"]),
        espeak_data_dir=Path(os.path.relpath(ESPEAK_DATA_DIR)),  # espeak-ng cuts a long path short
    )


def say(voice: PiperVoice, text: str) -> None:
    rate = voice.config.sample_rate
    write_event(AudioStart(rate, WIDTH, 1).event())
    for sentence in voice.synthesize(text):
        write_event(AudioChunk(rate, WIDTH, 1, sentence.audio_int16_bytes).event())
    write_event(AudioChunk(rate, WIDTH, 1, bytes(WIDTH * int(PAUSE * rate))).event())
    write_event(AudioStop().event())


def serve(voice: PiperVoice) -> None:
    if not list(voice.synthesize("1, 2, 3.")):  # the first run is slow
        sys.exit("the voice makes no sound")
    while event := read_event():
        if Describe.is_type(event.type):
            write_event(Info().event())
        elif Synthesize.is_type(event.type):
            say(voice, event.data.get("text", ""))


if __name__ == "__main__":
    serve(load(Path(sys.argv[1]), int(sys.argv[2])))
