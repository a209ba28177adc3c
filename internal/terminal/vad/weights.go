package vad

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"comstar/internal/platform/hint"
	"comstar/internal/terminal/models"
)

const modelFile = "silero_vad_16k.safetensors"

type weights struct {
	window                   []float32
	encoder                  [4]convolution
	input, recurrent         []float32
	inputBias, recurrentBias []float32
	final, finalBias         []float32
}

// load reads the embedded file piece by piece, so that it is never on the heap twice.
func load() (*weights, error) {
	file, err := models.Files.Open(modelFile)
	if err != nil {
		return nil, hint.Add(fmt.Errorf("this bridge was built without a model: %w", err), "run `make models`, and build it again")
	}
	defer file.Close()
	t := openTensors(file.(io.ReaderAt))
	w := &weights{
		// This tensor is a windowed Fourier basis, whose first row is the window itself.
		window: t.read("stft_conv.weight", window),
		encoder: [4]convolution{
			t.conv("conv1", bins, 128, 1), t.conv("conv2", 128, 64, 2), t.conv("conv3", 64, 64, 2), t.conv("conv4", 64, hidden, 1),
		},
		input: t.read("lstm_cell.weight_ih", 4*hidden*hidden), inputBias: t.read("lstm_cell.bias_ih", 4*hidden),
		recurrent: t.read("lstm_cell.weight_hh", 4*hidden*hidden), recurrentBias: t.read("lstm_cell.bias_hh", 4*hidden),
		final: t.read("final_conv.weight", hidden), finalBias: t.read("final_conv.bias", 1),
	}
	if t.err != nil {
		return nil, hint.Add(fmt.Errorf("read %s: %w", modelFile, t.err), "run `make models`, and build the bridge again")
	}
	return w, nil
}

// tensors reads a safetensors file, and keeps the first error.
type tensors struct {
	file  io.ReaderAt
	data  int64 // where the numbers begin
	index map[string]struct {
		Type    string   `json:"dtype"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	buffer [4096]byte
	err    error
}

func openTensors(file io.ReaderAt) *tensors {
	const sizeBytes = 8
	t := &tensors{file: file}
	if _, t.err = file.ReadAt(t.buffer[:sizeBytes], 0); t.err == nil {
		size := int64(binary.LittleEndian.Uint32(t.buffer[:]))
		t.data = sizeBytes + size
		t.err = json.NewDecoder(io.NewSectionReader(file, sizeBytes, size)).Decode(&t.index)
	}
	return t
}

// read returns the first count numbers of a tensor.
func (t *tensors) read(name string, count int) []float32 {
	values, entry := make([]float32, count), t.index[name]
	if t.err == nil && (entry.Type != "F32" || entry.Offsets[1]-entry.Offsets[0] < int64(4*count)) {
		t.err = fmt.Errorf("it has no %s of %d floats", name, count)
	}
	at := t.data + entry.Offsets[0]
	for part := range slices.Chunk(values, len(t.buffer)/4) {
		if t.err != nil {
			break
		}
		_, t.err = t.file.ReadAt(t.buffer[:4*len(part)], at)
		for i := range part {
			part[i] = math.Float32frombits(binary.LittleEndian.Uint32(t.buffer[4*i:]))
		}
		at += int64(4 * len(part))
	}
	return values
}

// conv reorders each output's kernel, which the file has by input and then step.
func (t *tensors) conv(name string, inputs, outputs, stride int) convolution {
	kernel := t.read(name+".weight", outputs*inputs*kernelWidth)
	stored := make([]float32, inputs*kernelWidth)
	for row := range slices.Chunk(kernel, len(stored)) {
		copy(stored, row)
		for i, value := range stored {
			row[i%kernelWidth*inputs+i/kernelWidth] = value
		}
	}
	return convolution{inputs: inputs, stride: stride, kernel: kernel, bias: t.read(name+".bias", outputs)}
}
