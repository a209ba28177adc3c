"""A Wyoming server for Whisper, on standard input and output. Usage: hear.py MODEL_FOLDER THREADS LANGUAGE"""

import json
import math
import sys
from pathlib import Path

import ctranslate2
import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStop
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info

RATE = 16000
WINDOW, HOP = 400, 160
# Whisper was trained on 30 s, and most of its time goes on that padding. So it gets 10 s, which end in some silence.
SHORTEST, SILENCE, LONGEST = 10 * RATE, 2 * RATE, 30 * RATE
TOKENS_A_SECOND = 12  # more than anyone says; it ends a loop
PROMPT_TOKENS = 120
MAX_TOKENS = 448
BEAMS = 4
# It writes words for any noise. Its own estimate of no speech is then about 0.2 or more, and for speech under 0.01.
NO_SPEECH = 0.1
SURE = -0.5  # a token's mean log probability, above which the words stand anyway


def mel_filters(bands: int) -> np.ndarray:
    """Slaney's scale, which is linear up to 1 kHz."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    bins = np.fft.rfftfreq(WINDOW, 1 / RATE)
    return np.stack([np.interp(bins, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)])


def spectrogram(sound: np.ndarray, filters: np.ndarray) -> np.ndarray:
    length = min(max(len(sound) + SILENCE, SHORTEST), LONGEST) // (2 * HOP) * (2 * HOP)
    padded = np.pad(np.pad(sound, (0, length - len(sound))), WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(filters @ power.T, 1e-10))
    return (np.maximum(levels, levels.max() - 8) / 4 + 1).astype(np.float32)


class Vocabulary:
    """Byte-pair tokens. Their file writes each unprintable byte as a character from U+0100 on."""

    def __init__(self, path: Path) -> None:
        printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
        others = [byte for byte in range(0x100) if byte not in printable]
        byte_of = {chr(byte): byte for byte in printable} | {chr(0x100 + i): byte for i, byte in enumerate(others)}
        self.tokens = [bytes(byte_of[letter] for letter in token) for token in json.loads(path.read_bytes())]
        self.numbers = {token: number for number, token in enumerate(self.tokens)}

    def special(self, *names: str) -> list[int]:
        return [self.numbers[f"<|{name}|>".encode()] for name in names]

    def encode(self, text: str) -> list[int]:
        return [number for word in text.split() for number in self.encode_word(" " + word)]

    def encode_word(self, word: str) -> list[int]:
        """Tokens are numbered in the order of their merges."""
        parts = [bytes([byte]) for byte in word.encode()]
        while merges := [(self.numbers[a + b], i) for i, (a, b) in enumerate(zip(parts, parts[1:])) if a + b in self.numbers]:
            _, i = min(merges)
            parts[i : i + 2] = [parts[i] + parts[i + 1]]
        return [self.numbers[part] for part in parts]

    def decode(self, numbers: list[int]) -> str:
        (end,) = self.special("endoftext")
        return b"".join(self.tokens[number] for number in numbers if number < end).decode(errors="ignore").strip()


class Whisper:
    def __init__(self, folder: Path, threads: int, language: str) -> None:
        self.model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
        self.vocabulary = Vocabulary(folder / "vocabulary.json")
        self.filters = mel_filters(self.model.n_mels)
        task = [language, "transcribe"] if self.model.is_multilingual else []
        if language != "en" and not (task and f"<|{language}|>".encode() in self.vocabulary.numbers):
            sys.exit(f"the model does not know the language {language}")
        self.task = self.vocabulary.special("startoftranscript", *task, "notimestamps")

    def prompt(self, terms: list[str]) -> list[int]:
        """The expected terms are given as if they had just been said."""
        if not terms:
            return self.task
        said = self.vocabulary.encode(", ".join(terms) + ".")
        return self.vocabulary.special("startofprev") + said[:PROMPT_TOKENS] + self.task

    def transcribe(self, pcm: bytes, terms: list[str]) -> str:
        sound = np.frombuffer(pcm, "<i2", len(pcm) // 2).astype(np.float32)
        if not sound.any():
            return ""
        sound *= 0.5 / np.abs(sound).max()
        pieces = np.array_split(sound, math.ceil(len(sound) / LONGEST))
        return " ".join(self.read(piece, self.prompt(terms)) for piece in pieces).strip()

    def read(self, sound: np.ndarray, prompt: list[int]) -> str:
        features = ctranslate2.StorageView.from_array(spectrogram(sound, self.filters)[None])
        most = TOKENS_A_SECOND * (len(sound) // RATE + 2)
        (result,) = self.model.generate(
            features,
            [prompt],
            beam_size=BEAMS,
            length_penalty=0,  # or a short request would score better said twice
            max_length=min(max(2 * most, len(prompt) + most), MAX_TOKENS),  # it writes no more than half of this
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        if result.no_speech_prob > NO_SPEECH and result.scores[0] < SURE * len(tokens):
            return ""
        return self.vocabulary.decode(tokens).rstrip(",")  # as the terms end


def serve(whisper: Whisper) -> None:
    whisper.read(np.zeros(1, np.float32), whisper.task)  # the first run is slow
    request, pcm = Transcribe(), bytearray()
    while event := read_event():
        if Describe.is_type(event.type):
            write_event(Info().event())
        elif Transcribe.is_type(event.type):
            request, pcm = Transcribe.from_event(event), bytearray()
        elif AudioChunk.is_type(event.type):
            pcm += event.payload
        elif AudioStop.is_type(event.type):
            write_event(Transcript(whisper.transcribe(pcm, request.transcript_terms or [])).event())


if __name__ == "__main__":
    serve(Whisper(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
