// Package endpoint reads the addresses of servers, and the authorities that vouch for them.
package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"

	"comstar/internal/platform/yamlfile"
)

// Parse is nil unless the text has one of these schemes, a host and no fragment.
// It has no error to give, since that would quote a password.
func Parse(text string, schemes ...string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Fragment != "" || !slices.Contains(schemes, address.Scheme) {
		return nil
	}
	return address
}

// Trust believes the authorities in a PEM file or, with none named, the system's.
func Trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := yamlfile.Read(caFile)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// HTTP is Parse for a web address.
func HTTP(text string) *url.URL { return Parse(text, "http", "https") }
