package tflite

import (
	"fmt"
	"slices"
)

// The operators here only move bytes, so they serve tensors of any type.

func (n node) copier(to, from []byte) (func(), error) {
	if len(to) != len(from) {
		return nil, errForm
	}
	n.work += len(to)
	return func() { copy(to, from) }, nil
}

func (n node) reshape() (func(), error) { return n.copier(n.out[0].data, n.in[0].data) }

// callOnce runs the graph that gives the variables their first values.
func (n node) callOnce() (func(), error) {
	if n.initialised {
		return nil, errForm
	}
	n.initialised = true
	first, err := n.graph(n.options.number(0, 4))
	if err != nil {
		return nil, fmt.Errorf("calls a graph in which %w", err)
	}
	first.Run()
	return nil, nil
}

func (n node) handle() (func(), error) {
	const nameField, longestName = 1, 256
	name := n.options.vector(nameField, 1).data
	if len(name) > longestName {
		return nil, errForm
	}
	n.out[0].variable = string(name)
	return nil, nil
}

// variable takes its size from the first tensor that it meets.
func (n node) variable(like *Tensor) []byte {
	name := n.in[0].variable
	if n.variables[name] == nil {
		n.variables[name] = make([]byte, len(like.data))
	}
	return n.variables[name]
}

func (n node) read() (func(), error) { return n.copier(n.out[0].data, n.variable(n.out[0])) }

func (n node) assign() (func(), error) { return n.copier(n.variable(n.in[1]), n.in[1].data) }

func (n node) concatenate() (func(), error) {
	const axisField, activationField = 0, 1
	if n.options.number(activationField, 1) != 0 {
		return nil, errForm
	}
	return n.interleave(n.out[0], n.in, n.options.number(axisField, 4), func(whole, part []byte) { copy(whole, part) })
}

func (n node) split() (func(), error) {
	axis := n.in[2].integers(1)
	if axis == nil {
		return nil, errForm
	}
	return n.interleave(n.in[0], n.out, axis[0], func(whole, part []byte) { copy(part, whole) })
}

// interleave pairs each row of the parts with its place in the whole, in which they lie side by side along an axis.
func (n node) interleave(whole *Tensor, parts []*Tensor, axis int, move func(whole, part []byte)) (func(), error) {
	if axis < 0 {
		axis += len(whole.shape)
	}
	if axis < 0 || axis >= len(whole.shape) {
		return nil, errForm
	}
	rows, size := product(whole.shape[:axis]), 0
	for _, part := range parts {
		if part.kind != whole.kind || part.scale != whole.scale || part.zero != whole.zero || part.Len()%rows != 0 {
			return nil, errForm
		}
		size += len(part.data)
	}
	if size != len(whole.data) {
		return nil, errForm
	}
	n.work += size
	return func() {
		rest := whole.data
		for row := range rows {
			for _, part := range parts {
				width := len(part.data) / rows
				move(rest[:width], part.data[row*width:][:width])
				rest = rest[width:]
			}
		}
	}, nil
}

// slice takes a stretch of time, which is one stretch of memory.
func (n node) slice() (func(), error) {
	const beginMaskField, endMaskField, ellipsisField, newAxisField, shrinkField = 0, 1, 2, 3, 4
	in := n.in[0]
	rank := len(in.shape)
	begins, ends, strides := n.in[1].integers(rank), n.in[2].integers(rank), n.in[3].integers(rank)
	special := n.options.number(ellipsisField, 4) | n.options.number(newAxisField, 4) | n.options.number(shrinkField, 4)
	if begins == nil || ends == nil || !slices.Equal(strides, slices.Repeat([]int{1}, rank)) || special != 0 {
		return nil, errForm
	}
	from, rows := in.data, 1
	for axis, size := range in.shape {
		begin, end := 0, size
		if n.options.number(beginMaskField, 4)>>axis&1 == 0 {
			begin = position(begins[axis], size)
		}
		if n.options.number(endMaskField, 4)>>axis&1 == 0 {
			end = position(ends[axis], size)
		}
		if begin >= end || (rows > 1 && end-begin < size) {
			return nil, errForm
		}
		width := len(from) / size
		from = from[begin*width : end*width]
		rows *= end - begin
	}
	return n.copier(n.out[0].data, from)
}

// position counts a negative index from the end.
func position(index, size int) int {
	if index < 0 {
		index += size
	}
	return min(max(index, 0), size)
}
