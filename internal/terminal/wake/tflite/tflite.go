// Package tflite runs the part of TensorFlow Lite that microWakeWord's streaming models use. Start at [Load].
package tflite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// The limits are over ten times what the makers' largest model needs.
const (
	maxCount  = 2048    // of a graph's tensors, and of its operators
	maxMemory = 4 << 20 // bytes in all tensors
	maxWork   = 2 << 20 // multiplications, and bytes moved, in one run
)

// A Model keeps its state from one run to the next. It is for one goroutine.
type Model struct {
	Input, Output *Tensor
	steps         []func()
}

// Run reads Input and writes Output. It allocates nothing.
func (m *Model) Run() {
	for _, step := range m.steps {
		step()
	}
}

type loader struct {
	codes, graphs, buffers vector
	variables              map[string][]byte
	memory, work           int
	initialised            bool
}

// Load checks every shape, so that Run cannot fail. The model keeps data, and never changes it.
func Load(data []byte) (*Model, error) {
	const codesField, graphsField, buffersField = 1, 2, 4
	file := &flatbuffer{data: data}
	if string(file.bytes(4, 4)) != "TFL3" {
		return nil, errors.New("it is not a TensorFlow Lite file")
	}
	root := table{file, file.follow(0)}
	l := loader{
		codes: root.vector(codesField, 4), graphs: root.vector(graphsField, 4), buffers: root.vector(buffersField, 4),
		variables: map[string][]byte{},
	}
	model, err := l.graph(0)
	switch {
	case file.damaged:
		return nil, errDamaged
	case err != nil:
		return nil, err
	case model.Input == nil || !model.Input.real() || model.Input.constant || !model.Output.real():
		return nil, errors.New("it must have one input and one output, of int8, uint8 or float32")
	}
	return model, nil
}

func (l *loader) graph(index int) (*Model, error) {
	const tensorsField, inputsField, outputsField, operatorsField = 0, 1, 2, 3
	from := l.graphs.table(index)
	listed, nodes := from.vector(tensorsField, 4), from.vector(operatorsField, 4)
	if max(listed.count, nodes.count) > maxCount {
		return nil, fmt.Errorf("it has over %d tensors or operators", maxCount)
	}
	tensors := make([]*Tensor, listed.count)
	for i := range tensors {
		var err error
		if tensors[i], err = l.tensor(listed.table(i)); err != nil {
			return nil, err
		}
	}
	model := &Model{}
	for i := range nodes.count {
		step, err := l.operator(nodes.table(i), tensors)
		if err != nil {
			return nil, err
		}
		if step != nil {
			model.steps = append(model.steps, step)
		}
	}
	inputs, outputs := pick(tensors, from.vector(inputsField, 4)), pick(tensors, from.vector(outputsField, 4))
	if len(inputs) == 1 && len(outputs) == 1 {
		model.Input, model.Output = inputs[0], outputs[0]
	}
	return model, nil
}

// pick leaves out an optional tensor that is absent, which has the index -1.
func pick(tensors []*Tensor, indexes vector) (picked []*Tensor) {
	for i := range min(indexes.count, maxOperands) {
		if index := indexes.number(i); index >= 0 && index < len(tensors) {
			picked = append(picked, tensors[index])
		}
	}
	return picked
}

// maxOperands is more inputs, or outputs, than any operator has.
const maxOperands = 16

// A node is one use of an operator.
type node struct {
	*loader
	in, out []*Tensor
	options table
}

// An operator prepares the step that a node takes in each run, which may be nil.
type operator struct {
	name            string
	inputs, outputs int // at least
	prepare         func(node) (step func(), _ error)
}

var errForm = errors.New("has shapes, types or options that are not supported")

// operators are by their codes. They are listed in init because callOnce, which loads a graph, refers to them.
var operators map[int]operator

func init() {
	operators = map[int]operator{
		0:   {"ADD", 2, 1, node.add},
		2:   {"CONCATENATION", 1, 1, node.concatenate},
		3:   {"CONV_2D", 2, 1, node.convolve},
		4:   {"DEPTHWISE_CONV_2D", 2, 1, node.depthwise},
		6:   {"DEQUANTIZE", 1, 1, node.convert},
		9:   {"FULLY_CONNECTED", 2, 1, node.connect},
		14:  {"LOGISTIC", 1, 1, node.logistic},
		18:  {"MUL", 2, 1, node.multiply},
		22:  {"RESHAPE", 1, 1, node.reshape},
		45:  {"STRIDED_SLICE", 4, 1, node.slice},
		102: {"SPLIT_V", 3, 1, node.split},
		114: {"QUANTIZE", 1, 1, node.convert},
		129: {"CALL_ONCE", 0, 0, node.callOnce},
		142: {"VAR_HANDLE", 0, 1, node.handle},
		143: {"READ_VARIABLE", 1, 1, node.read},
		144: {"ASSIGN_VARIABLE", 2, 0, node.assign},
	}
}

// otherOperators are those that other wake word models use.
var otherOperators = map[int]string{
	1: "AVERAGE_POOL_2D", 17: "MAX_POOL_2D", 19: "RELU", 25: "SOFTMAX", 28: "TANH", 32: "CUSTOM", 34: "PAD", 39: "TRANSPOSE",
	40: "MEAN", 41: "SUB", 49: "SPLIT", 70: "EXPAND_DIMS", 77: "SHAPE", 83: "PACK",
}

func nameOf(code int, names map[int]string) string {
	return cmp.Or(names[code], "number "+strconv.Itoa(code))
}

func (l *loader) operator(from table, tensors []*Tensor) (step func(), _ error) {
	const codeField, inputsField, outputsField, optionsField, shortCodeField, longCodeField = 0, 1, 2, 4, 0, 3
	codes := l.codes.table(from.number(codeField, 4))
	code := max(codes.number(shortCodeField, 1), codes.number(longCodeField, 4))
	op := operators[code]
	if op.prepare == nil {
		return nil, fmt.Errorf("the operator %s is not supported", nameOf(code, otherOperators))
	}
	n := node{l, pick(tensors, from.vector(inputsField, 4)), pick(tensors, from.vector(outputsField, 4)), from.table(optionsField)}
	if len(n.in) < op.inputs || len(n.out) < op.outputs || slices.ContainsFunc(n.out, func(t *Tensor) bool { return t.constant }) {
		return nil, fmt.Errorf("%s %w", op.name, errForm)
	}
	step, err := op.prepare(n)
	if err == nil {
		err = l.checkWork()
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", op.name, err)
	}
	return step, nil
}

func (l *loader) checkWork() error {
	if l.work > maxWork {
		return fmt.Errorf("takes the model over %d operations a run", maxWork)
	}
	return nil
}
