package queue

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

const (
	// caOption, in the address of Redis or of a bucket, names a file of certificate authorities.
	caOption    = "ca"
	trustRemedy = "if its certificate is from an authority of your own, add " + caOption + "=/PATH/ca.pem to the options of its address"
)

// trust makes config accept only the authorities in a PEM file. With no file it changes nothing.
func trust(config *tls.Config, file string) error {
	if file == "" {
		return nil
	}
	if config == nil {
		return errors.New("the option " + caOption + " needs rediss://")
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read the certificate authority: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	return nil
}

func untrusted(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError))
}
