package operator

import "comstar/internal/footprint"

// Runtime answers with the hub's goroutines and heap.
const Runtime Command[None, footprint.Runtime] = "runtime"
