// Package neural runs the engines of `comstar voice setup`, for `make interop`.
package neural
