// Package heif meets libheif, which reads an iPhone's photos for the hub. `make interop` runs it.
package heif
