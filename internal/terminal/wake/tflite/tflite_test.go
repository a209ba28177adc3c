package tflite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"comstar/internal/terminal/models"
)

const add, conv, depthwise, connected, logistic, mul, reshape, softmax, slice = 0, 3, 4, 9, 14, 18, 22, 25, 45

type example struct {
	file []byte
	want []float64 // for the input 1, -2, 3, 4
}

// examples have answers that were worked out from the operators' definitions. A weight of 2 stands for 1.
func examples() map[string]example {
	one := func(code int, options fields, out []int32, constants func(*sketch) []int32, want ...float64) example {
		var s sketch
		inputs := append([]int32{s.tensor(typeInt8, nil, 1, 2, 1, 2)}, constants(&s)...)
		s.tensor(typeInt8, nil, out...)
		s.operator(code, options, inputs...)
		return example{s.file(), want}
	}
	weights := func(values []int8, shape ...int32) func(*sketch) []int32 {
		return func(s *sketch) []int32 { return []int32{s.tensor(typeInt8, values, shape...)} }
	}
	biased := func(s *sketch) []int32 {
		return []int32{s.tensor(typeInt8, []int8{2, 2, 2, 2, 127, 0, 127, 0}, 2, 4), s.tensor(typeInt32, []int32{4, 0}, 2)}
	}
	lastRow := func(s *sketch) (all []int32) {
		for _, values := range [][]int32{{0, -1, 0, 0}, {1, 2, 1, 2}, {1, 1, 1, 1}} {
			all = append(all, s.tensor(typeInt32, values, 4))
		}
		return all
	}
	same, valid := []int32{1, 2, 1, 2}, fields{0: 1, 2: 1}
	return map[string]example{
		"add, repeated":        one(add, nil, same, weights([]int8{2, 1}, 2), 2, -1.5, 4, 4.5),
		"multiply, with ReLU":  one(mul, fields{0: relu}, same, weights([]int8{4, 1}, 2), 2, 0, 6, 2),
		"connect, saturating":  one(connected, nil, []int32{1, 2}, biased, 7, 63.5),
		"convolve":             one(conv, valid, []int32{1, 2, 1, 1}, weights([]int8{2, 4}, 1, 1, 1, 2), -3, 11),
		"convolve each depth":  one(depthwise, valid, []int32{1, 1, 1, 2}, weights([]int8{2, 2, 4, -2}, 1, 2, 1, 2), 7, -6),
		"logistic":             one(logistic, nil, same, func(*sketch) []int32 { return nil }, 0.5, 0, 1, 1),
		"slice, from the back": one(slice, nil, []int32{1, 1, 1, 2}, lastRow, 3, 4),
	}
}

func TestOperators(t *testing.T) {
	for name, e := range examples() {
		model, err := Load(e.file)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i, value := range []float64{1, -2, 3, 4} {
			model.Input.Set(i, value)
		}
		model.Run()
		var got []float64
		for i := range model.Output.Len() {
			got = append(got, model.Output.Get(i))
		}
		if !slices.Equal(got, e.want) {
			t.Errorf("%s gives %v, want %v", name, got, e.want)
		}
	}
}

// copies has two tensors of so many bytes, and copies one to the other so many times.
func copies(code int, size int32, times int) []byte {
	var s sketch
	in := s.tensor(typeInt8, nil, size)
	s.tensor(typeInt8, nil, size)
	for range times {
		s.operator(code, nil, in)
	}
	return s.file()
}

func TestLimitsAndRefusals(t *testing.T) {
	only := func(kind int, shape ...int32) []byte {
		var s sketch
		s.tensor(kind, nil, shape...)
		return s.file()
	}
	for i, c := range []struct {
		file []byte
		want string
	}{
		{copies(reshape, 1, maxCount), "<nil>"},
		{copies(reshape, 1, maxCount+1), "over 2048 tensors or operators"},
		{copies(reshape, maxMemory/2, 0), "<nil>"},
		{copies(reshape, maxMemory/2+1, 0), "over 4 MiB"},
		{copies(reshape, maxWork/4, 4), "<nil>"},
		{copies(reshape, maxWork/4+1, 4), "operations a run"},
		{copies(softmax, 1, 1), "SOFTMAX is not supported"},
		{copies(add, 1, 1), "ADD has shapes"},
		{only(typeInt8, 1, 1, 1, 1), "<nil>"},
		{only(typeInt8, 1, 1, 1, 1, 1), "over 4 dimensions"},
		{only(typeInt8, -1, -1), "is empty"},
		{only(1, 1), "float16"},
		{only(typeInt32, 1), "one input and one output"},
		{copies(reshape, 1, 1)[:200], "cut short"},
		{[]byte("<!DOCTYPE html>"), "not a TensorFlow Lite file"},
		{nil, "not a TensorFlow Lite file"},
	} {
		if _, err := Load(c.file); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("file %d: %v, want %q", i, err, c.want)
		}
	}
}

func nabu(t testing.TB) []byte {
	file, err := models.Read("okay_nabu.tflite")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// survives panics if a file loads and cannot run.
func survives(t *testing.T, file []byte) (loaded bool) {
	before := bytes.Clone(file)
	model, err := Load(file)
	if err == nil {
		model.Input.Set(model.Input.Len()-1, 1)
		model.Run()
		model.Output.Get(model.Output.Len() - 1)
	}
	if !bytes.Equal(file, before) {
		t.Error("the model wrote to its file")
	}
	return err == nil
}

func TestADamagedModelIsRefusedOrRuns(t *testing.T) {
	whole, random := nabu(t), rand.New(rand.NewPCG(1, 2))
	outcomes := map[bool]int{}
	for range 150 {
		file := bytes.Clone(whole)
		for range 10 {
			file[random.IntN(len(file)/4)*4] = byte(random.IntN(256)) // the low byte of a size, an index or an offset
		}
		outcomes[survives(t, file)]++
	}
	if len(outcomes) != 2 {
		t.Errorf("the damage was too slight or too great to show anything: %v", outcomes)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(nabu(f))
	for _, e := range examples() {
		f.Add(e.file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { survives(t, file) })
}
