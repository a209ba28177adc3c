// Package llama holds spoken turns with llama.cpp's server and with Ollama, which run a small model. `make interop` runs it.
package llama
