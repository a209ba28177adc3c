package chromium

import (
	"context"
	"fmt"

	"github.com/chromedp/chromedp"
)

// Holds is a condition for package wait: that a script's expression is true. It is false while the page loads.
func Holds(ctx context.Context, expression string) func() bool {
	return func() bool {
		holds, _ := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return holds
	}
}

// HasText is the expression that some element with this selector holds the text.
func HasText(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
}
