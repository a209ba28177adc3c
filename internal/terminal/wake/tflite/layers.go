package tflite

import (
	"math"
	"slices"
)

const noActivation, relu = 0, 1

// A layer has int8 weights. Each row of its output comes from span numbers of the input, hop after those of the row before.
type layer struct {
	in, weights, out *Tensor
	span, hop        int
	bias             []int
	scales           []rescale // from a channel's sum to the output's steps
	lowest           int
}

// A rescale multiplies in two steps and rounds after each, as TensorFlow Lite does, so that the results are the same.
type rescale struct{ fraction, power float64 }

func newRescale(factor float64) rescale {
	fraction, exponent := math.Frexp(factor)
	if exponent > 0 {
		return rescale{factor, 1}
	}
	return rescale{fraction, math.Ldexp(1, exponent)}
}

func (r rescale) apply(sum int) float64 {
	first := math.Floor(float64(sum)*r.fraction + 0.5)
	return math.Floor(first*r.power + 0.5)
}

func (n node) layer(channels, span, hop, activation int) (*layer, error) {
	l := &layer{in: n.in[0], weights: n.in[1], out: n.out[0], span: span, hop: hop, lowest: math.MinInt8}
	for _, t := range []*Tensor{l.in, l.weights, l.out} {
		if t.kind != typeInt8 || !t.real() {
			return nil, errForm
		}
	}
	fits := hop > 0 && span <= l.in.Len() && l.out.Len() == ((l.in.Len()-span)/hop+1)*channels
	if !fits || l.weights.zero != 0 || (activation != noActivation && activation != relu) {
		return nil, errForm
	}
	n.work += l.out.Len() / channels * l.weights.Len()
	l.bias = make([]int, channels)
	if len(n.in) > 2 {
		l.bias = n.in[2].integers(channels)
	}
	if l.bias == nil {
		return nil, errForm
	}
	for channel := range channels {
		l.scales = append(l.scales, newRescale(l.in.scale*l.weights.channelScale(channel)/l.out.scale))
	}
	if activation == relu {
		l.lowest = l.out.zero
	}
	return l, nil
}

// run takes a function that gives one channel's weighted sum.
func (l *layer) run(sum func(in []byte, channel int) int) func() {
	channels := len(l.bias)
	return func() {
		for row := range len(l.out.data) / channels {
			in := l.in.data[row*l.hop:][:l.span]
			for channel, bias := range l.bias {
				steps := l.scales[channel].apply(sum(in, channel) + bias)
				l.out.data[row*channels+channel] = byte(l.out.quantise(steps, l.lowest, math.MaxInt8))
			}
		}
	}
}

// dense weighs all of the input for each channel. Under the race detector, it and apart would take most of a core.
//
//go:norace
func (l *layer) dense(in []byte, channel int) (sum int) {
	weights, zero := l.weights.data[channel*len(in):][:len(in)], l.in.zero
	for i, value := range in {
		sum += (int(int8(value)) - zero) * int(int8(weights[i]))
	}
	return sum
}

// apart weighs only a channel's own input.
//
//go:norace
func (l *layer) apart(in []byte, channel int) (sum int) {
	weights, zero, channels := l.weights.data[:len(in)], l.in.zero, len(l.bias)
	for i := channel; i < len(in); i += channels {
		sum += (int(int8(in[i])) - zero) * int(int8(weights[i]))
	}
	return sum
}

func (n node) connect() (func(), error) {
	const activationField = 0
	shape := n.in[1].shape
	if len(shape) != 2 {
		return nil, errForm
	}
	l, err := n.layer(shape[0], shape[1], shape[1], n.options.number(activationField, 1))
	if err != nil {
		return nil, err
	}
	return l.run(l.dense), nil
}

// convolution is over time alone, with no padding: the input is [1, time, 1, depth], and the filter [any, taps, 1, depth].
func (n node) convolution(channelAxis, activationField, dilationField int) (*layer, error) {
	const paddingField, strideField, valid = 0, 2, 1
	in, filter := n.in[0].shape, n.in[1].shape
	if len(in) != 4 || len(filter) != 4 || filter[2] != 1 || !slices.Equal(in, []int{1, in[1], 1, filter[3]}) {
		return nil, errForm
	}
	taps, depth := filter[1], filter[3]
	if taps > 1 && (n.options.number(paddingField, 1) != valid || n.options.number(dilationField, 4) > 1) {
		return nil, errForm
	}
	return n.layer(filter[channelAxis], taps*depth, n.options.number(strideField, 4)*depth, n.options.number(activationField, 1))
}

func (n node) convolve() (func(), error) {
	const channelAxis, activationField, dilationField = 0, 3, 5
	l, err := n.convolution(channelAxis, activationField, dilationField)
	if err != nil {
		return nil, err
	}
	return l.run(l.dense), nil
}

func (n node) depthwise() (func(), error) {
	const channelAxis, activationField, dilationField = 3, 4, 6
	l, err := n.convolution(channelAxis, activationField, dilationField)
	if err != nil {
		return nil, err
	}
	return l.run(l.apart), nil
}
