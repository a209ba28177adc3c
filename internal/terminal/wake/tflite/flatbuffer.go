package tflite

import (
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("the file is damaged or cut short")

// A flatbuffer reads zeros where an offset leads outside it, and remembers that one did.
type flatbuffer struct {
	data    []byte
	damaged bool
}

func (f *flatbuffer) bytes(at, size int) []byte {
	if at < 0 || size < 0 || size > len(f.data)-at {
		f.damaged = true
		return nil
	}
	return f.data[at : at+size]
}

// number reads a signed integer of 1 to 8 bytes.
func (f *flatbuffer) number(at, size int) int {
	var word [8]byte
	copy(word[8-size:], f.bytes(at, size))
	return int(int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*size))
}

// follow reads an offset, which counts from where it stands.
func (f *flatbuffer) follow(at int) int { return at + f.number(at, 4) }

// A table has fields, which are numbered in the order of the schema. At 0 it is absent, and has none.
type table struct {
	file *flatbuffer
	at   int
}

// field returns where a field is, or 0 if it is absent.
func (t table) field(id int) int {
	if t.at == 0 {
		return 0
	}
	vtable := t.at - t.file.number(t.at, 4)
	slot := 4 + 2*id
	if slot >= t.file.number(vtable, 2) {
		return 0
	}
	if offset := t.file.number(vtable+slot, 2); offset != 0 {
		return t.at + offset
	}
	return 0
}

func (t table) number(id, size int) int {
	if at := t.field(id); at != 0 {
		return t.file.number(at, size)
	}
	return 0
}

func (t table) table(id int) table {
	if at := t.field(id); at != 0 {
		return table{t.file, t.file.follow(at)}
	}
	return table{file: t.file}
}

// vector reads a field whose elements have so many bytes each.
func (t table) vector(id, size int) vector {
	head := t.table(id).at
	if head == 0 {
		return vector{file: t.file}
	}
	data := t.file.bytes(head+4, t.file.number(head, 4)*size)
	return vector{file: t.file, at: head + 4, size: size, count: len(data) / size, data: data}
}

type vector struct {
	file            *flatbuffer
	at, size, count int
	data            []byte
}

func (v vector) has(i int) bool {
	if i < 0 || i >= v.count {
		v.file.damaged = true
		return false
	}
	return true
}

func (v vector) number(i int) int {
	if !v.has(i) {
		return 0
	}
	return v.file.number(v.at+i*v.size, v.size)
}

func (v vector) table(i int) table {
	if !v.has(i) {
		return table{file: v.file}
	}
	return table{v.file, v.file.follow(v.at + i*v.size)}
}
