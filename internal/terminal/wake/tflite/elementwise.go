package tflite

import (
	"math"
	"slices"
)

// each applies f to every number. An input that has only the output's last dimensions is repeated.
func (n node) each(a, b *Tensor, f func(a, b float64) float64) (func(), error) {
	out := n.out[0]
	if !out.real() || !a.real() || !b.real() || !repeats(a, out) || !repeats(b, out) {
		return nil, errForm
	}
	count, countA, countB := out.Len(), a.Len(), b.Len()
	n.work += count
	return func() {
		for i := range count {
			out.Set(i, f(a.Get(i%countA), b.Get(i%countB)))
		}
	}, nil
}

func repeats(part, whole *Tensor) bool {
	shape := part.shape
	for len(shape) > 0 && shape[0] == 1 {
		shape = shape[1:]
	}
	return len(shape) <= len(whole.shape) && slices.Equal(shape, whole.shape[len(whole.shape)-len(shape):])
}

func (n node) convert() (func(), error) {
	return n.each(n.in[0], n.in[0], func(x, _ float64) float64 { return x })
}

func (n node) logistic() (func(), error) {
	return n.each(n.in[0], n.in[0], func(x, _ float64) float64 { return 1 / (1 + math.Exp(-x)) })
}

func (n node) add() (func(), error) {
	return n.activated(func(a, b float64) float64 { return a + b })
}

func (n node) multiply() (func(), error) {
	return n.activated(func(a, b float64) float64 { return a * b })
}

func (n node) activated(f func(a, b float64) float64) (func(), error) {
	const activationField = 0
	switch n.options.number(activationField, 1) {
	case noActivation:
		return n.each(n.in[0], n.in[1], f)
	case relu:
		return n.each(n.in[0], n.in[1], func(a, b float64) float64 { return max(0, f(a, b)) })
	}
	return nil, errForm
}
