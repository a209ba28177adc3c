//go:build linux

package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A series holds one figure from each round.
type series []float64

func (s series) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(q*float64(len(s))))-1]
}

func (s series) median() float64 { return s.quantile(0.5) }

// over divides round by round, so that the machine's drift cancels.
func (s series) over(other series) (ratios series) {
	for i := range s {
		ratios = append(ratios, s[i]/other[i])
	}
	return ratios
}

func (s series) text(unit string) string {
	if len(s) == 1 {
		return number(s[0]) + unit
	}
	return fmt.Sprintf("%s%s (%s to %s)", number(s.median()), unit, number(slices.Min(s)), number(slices.Max(s)))
}

// number keeps three significant digits.
func number(value float64) string {
	return strconv.FormatFloat(must(strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64)), 'f', -1, 64)
}

func millisecondsSince(began time.Time) float64 { return 1000 * time.Since(began).Seconds() }

// verdict also makes the run fail for a miss.
func (b *bench) verdict(met bool) string {
	if met {
		return "met"
	}
	b.missed++
	return "MISSED"
}

func (b *bench) row(cells ...string) {
	line := "| " + strings.Join(cells, " | ") + " |"
	log.Println(line)
	b.table = append(b.table, line)
}

func (b *bench) note(measure string, s series, unit string) { b.row(measure, s.text(unit), "", "") }

func (b *bench) atMost(measure string, s series, limit float64, unit string) {
	b.row(measure, s.text(unit), "≤ "+number(limit)+unit, b.verdict(s.median() <= limit))
}

func (b *bench) atLeast(measure string, s series, limit float64, unit string) {
	b.row(measure, s.text(unit), "≥ "+number(limit)+unit, b.verdict(s.median() >= limit))
}
