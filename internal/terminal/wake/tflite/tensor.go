package tflite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// The schema's numbers for the types of tensors.
const (
	typeFloat32  = 0
	typeInt32    = 2
	typeUint8    = 3
	typeInt8     = 9
	typeResource = 13
)

const maxRank = 4

var (
	typeSizes  = map[int]int{typeFloat32: 4, typeInt32: 4, typeUint8: 1, typeInt8: 1, typeResource: 1}
	otherTypes = map[int]string{1: "float16", 4: "int64", 5: "string", 6: "bool", 7: "int16", 10: "float64", 17: "int4"}
)

// A Tensor is an array of numbers, which may be quantised.
type Tensor struct {
	kind     int
	shape    []int
	data     []byte
	constant bool
	scales   vector  // one, or one for each channel
	scale    float64 // the first of them
	zero     int
	variable string // which a resource stands for
}

// Len counts its numbers.
func (t *Tensor) Len() int { return product(t.shape) }

// Get returns the real value of one.
func (t *Tensor) Get(i int) float64 {
	switch t.kind {
	case typeInt8:
		return float64(int(int8(t.data[i]))-t.zero) * t.scale
	case typeFloat32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(t.data[4*i:])))
	default:
		return float64(int(t.data[i])-t.zero) * t.scale
	}
}

// Set stores the nearest value that the tensor can hold.
func (t *Tensor) Set(i int, value float64) {
	switch t.kind {
	case typeInt8:
		t.data[i] = byte(t.quantise(value/t.scale, math.MinInt8, math.MaxInt8))
	case typeFloat32:
		binary.LittleEndian.PutUint32(t.data[4*i:], math.Float32bits(float32(value)))
	default:
		t.data[i] = byte(t.quantise(value/t.scale, 0, math.MaxUint8))
	}
}

func (t *Tensor) quantise(steps float64, low, high int) int {
	return min(max(int(math.Round(steps))+t.zero, low), high)
}

func (t *Tensor) real() bool {
	return t.kind == typeFloat32 || ((t.kind == typeInt8 || t.kind == typeUint8) && t.scale > 0)
}

func (t *Tensor) channelScale(channel int) float64 {
	return float64(math.Float32frombits(uint32(t.scales.number(min(channel, t.scales.count-1)))))
}

// integers returns nil unless t is a constant of so many int32.
func (t *Tensor) integers(count int) (values []int) {
	if t.kind != typeInt32 || !t.constant || t.Len() != count {
		return nil
	}
	for i := range count {
		values = append(values, int(int32(binary.LittleEndian.Uint32(t.data[4*i:]))))
	}
	return values
}

func product(sizes []int) int {
	result := 1
	for _, size := range sizes {
		result *= size
	}
	return result
}

func (l *loader) tensor(from table) (*Tensor, error) {
	const shapeField, typeField, bufferField, quantisationField, scaleField, zeroField = 0, 1, 2, 4, 2, 3
	t := &Tensor{kind: from.number(typeField, 1)}
	size, known := typeSizes[t.kind]
	if !known {
		return nil, fmt.Errorf("tensors of the type %s are not supported", nameOf(t.kind, otherTypes))
	}
	shape := from.vector(shapeField, 4)
	if shape.count > maxRank {
		return nil, fmt.Errorf("a tensor has over %d dimensions", maxRank)
	}
	for i := range shape.count {
		t.shape = append(t.shape, shape.number(i))
		size *= t.shape[i]
		if size <= 0 || size > maxMemory-l.memory {
			return nil, fmt.Errorf("a tensor is empty, or all take over %d MiB", maxMemory>>20)
		}
	}
	l.memory += size
	quantisation := from.table(quantisationField)
	if t.scales = quantisation.vector(scaleField, 4); t.scales.count > 0 {
		t.scale = t.channelScale(0)
		t.zero = quantisation.vector(zeroField, 8).number(0)
	}
	stored := l.buffers.table(from.number(bufferField, 4)).vector(0, 1).data
	t.constant = len(stored) > 0
	switch {
	case !t.constant:
		t.data = make([]byte, size)
	case len(stored) == size:
		t.data = stored
	default:
		return nil, errors.New("a tensor's data does not fit its shape")
	}
	return t, nil
}
