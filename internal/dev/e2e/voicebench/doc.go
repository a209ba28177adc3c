// Package voicebench measures today's voice beside the last release's, on human recordings that nothing was tuned on.
// Run it with `make voice-bench`, which prints the table in docs/performance.md.
package voicebench
