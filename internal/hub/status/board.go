// Package status holds the hub's one account of what works.
package status
