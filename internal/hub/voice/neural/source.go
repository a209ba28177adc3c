package neural

import (
	"cmp"
	"strings"
)

// A Source is where models are downloaded from.
type Source struct {
	url      string
	whispers map[string][]file // by size, with ".en" for those that know only English
	voices   file              // Piper's catalogue, which gives the hashes of the voices beside it
}

// A file is pinned by its size and hash.
type file struct {
	path string // below the source's URL
	size int64
	hash string // SHA-256, or the catalogue's MD5
}

// Makers are OpenAI's and Piper's repositories on Hugging Face, or on a mirror if one is given.
func Makers(mirror string) Source {
	const (
		tokenizer        = "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"
		englishTokenizer = "5eb60cec1e77aeeb6869a2bb5a8e01a84c3fe5d072d75369343021fe6f5310d0"
		base             = "openai/whisper-base/resolve/e37978b90ca9030d5170a5c07aadb050351a65bb/"
		englishBase      = "openai/whisper-base.en/resolve/911407f4214e0e1d82085af863093ec0b66f9cd6/"
		small            = "openai/whisper-small/resolve/973afd24965f72e36ca33b3055d56a652f456b4d/"
		englishSmall     = "openai/whisper-small.en/resolve/e8727524f962ee844a7319d92be39ac1bd25655a/"
		piper            = "rhasspy/piper-voices/resolve/787e2bde51f316fdd6727dbe37b765f37c766413/"
	)
	return Source{
		url:    strings.TrimRight(cmp.Or(strings.TrimSpace(mirror), "https://huggingface.co"), "/"),
		voices: file{piper + "voices.json", 264273, "d842a182959bdff6014a726b25e4b9dc882ed745ca5419b33bfb3b80007fcde4"},
		whispers: map[string][]file{
			"base": {
				{base + "config.json", 1983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"},
				{base + "generation_config.json", 3807, "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4"},
				{base + "tokenizer.json", 2480466, tokenizer},
				{base + "model.safetensors", 290403936, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"},
			},
			"base.en": {
				{englishBase + "config.json", 1937, "160c1df40a60d4ef5a6014d536fd845c33aabfd1f318458ac7f87cfe91ebbe76"},
				{englishBase + "generation_config.json", 1531, "c5750f05d94777579e00ce26ef65e5d87c108439f90e3ac519df2587b9d5d41f"},
				{englishBase + "tokenizer.json", 2405679, englishTokenizer},
				{englishBase + "model.safetensors", 290401888, "d4dd5542fd6a1d35639e21384238f3bfe6c557c849d392b5905d33ee29e71db5"},
			},
			"small": {
				{small + "config.json", 1967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"},
				{small + "generation_config.json", 3868, "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53"},
				{small + "tokenizer.json", 2480466, tokenizer},
				{small + "model.safetensors", 966995080, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"},
			},
			"small.en": {
				{englishSmall + "config.json", 1943, "3441094addfb2a31ef62ea117e95bd6e437bbad8e93d3697fe420a4a6d3603a5"},
				{englishSmall + "generation_config.json", 1931, "aad4e18c0fb1d063c5b38b4080cec3c4c8cdfff95e1de4797013470654a5a72a"},
				{englishSmall + "tokenizer.json", 2405679, englishTokenizer},
				{englishSmall + "model.safetensors", 966992008, "6014ac49b506df900f66f4aca6b0801eed7245594ace97bcaf73e0ae5b863066"},
			},
		},
	}
}
