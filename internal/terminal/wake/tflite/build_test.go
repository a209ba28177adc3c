package tflite

import (
	"encoding/binary"
	"reflect"
)

// fields is a table to be written, by the numbers of the schema. A value is an int, a table, a []fields, or a slice of numbers.
type fields map[int]any

// build writes a model's file.
func build(root fields) []byte {
	file := []byte("\x00\x00\x00\x00TFL3")
	return attach(file, 0, root)
}

// attach appends value, and points the offset at from to it.
func attach(file []byte, from int, value any) []byte {
	const slots = 8
	order := binary.LittleEndian
	point := func() { order.PutUint32(file[from:], uint32(len(file)-from)) }
	switch value := value.(type) {
	case fields:
		vtable := make([]uint16, 2+slots)
		vtable[0] = 2 * uint16(len(vtable))
		for id := range value {
			vtable[2+id] = uint16(4 + 4*id)
		}
		file, _ = binary.Append(file, order, vtable)
		point()
		first := len(file) + 4
		file = append(order.AppendUint32(file, uint32(vtable[0])), make([]byte, 4*slots)...)
		for id := range slots {
			if number, ok := value[id].(int); ok {
				order.PutUint32(file[first+4*id:], uint32(number))
			} else if value[id] != nil {
				file = attach(file, first+4*id, value[id])
			}
		}
	case []fields:
		point()
		first := len(file) + 4
		file = append(order.AppendUint32(file, uint32(len(value))), make([]byte, 4*len(value))...)
		for i, element := range value {
			file = attach(file, first+4*i, element)
		}
	default:
		point()
		file = order.AppendUint32(file, uint32(reflect.ValueOf(value).Len()))
		file, _ = binary.Append(file, order, value)
	}
	return file
}

// A sketch is a model with one graph, whose first tensor is its input and whose last is its output.
type sketch struct {
	tensors, operators, codes, buffers []fields
}

// tensor has steps of a half, if it is quantised. Data may be nil.
func (s *sketch) tensor(kind int, data any, shape ...int32) int32 {
	var stored []byte
	if data != nil {
		stored, _ = binary.Append(nil, binary.LittleEndian, data)
	}
	s.tensors = append(s.tensors, fields{0: shape, 1: kind, 2: len(s.buffers), 4: fields{2: []float32{0.5}, 3: []int64{0}}})
	s.buffers = append(s.buffers, fields{0: stored})
	return int32(len(s.tensors) - 1)
}

// operator writes to the latest tensor.
func (s *sketch) operator(code int, options fields, inputs ...int32) {
	s.operators = append(s.operators, fields{0: len(s.codes), 1: inputs, 2: []int32{int32(len(s.tensors) - 1)}, 4: options})
	s.codes = append(s.codes, fields{3: code})
}

func (s *sketch) file() []byte {
	graph := fields{0: s.tensors, 1: []int32{0}, 2: []int32{int32(len(s.tensors) - 1)}, 3: s.operators}
	return build(fields{1: s.codes, 2: []fields{graph}, 4: s.buffers})
}
