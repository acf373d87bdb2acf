package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/configfile"
	"kwhere/internal/config/keystore"
	"kwhere/internal/config/tlscheck"
	"kwhere/internal/text/properties"
	"kwhere/internal/text/textfile"
)

// systemAuthorities is librdkafka's value for the system's certificate authorities.
const systemAuthorities = "probe"

// tlsConfig reads the ssl.* settings whose names start with prefix.
func (r *resolver) tlsConfig(prefix string) (*tls.Config, error) {
	for _, store := range []string{"ssl.truststore.type", "ssl.keystore.type"} {
		if _, err := r.take(prefix+store).choice("JKS", "PKCS12", "PEM"); err != nil {
			return nil, err
		}
	}
	config := new(tls.Config)
	var err error
	config.RootCAs, err = r.authorities(prefix)
	if err != nil {
		return nil, err
	}
	config.Certificates, err = r.identities(prefix)
	if err != nil {
		return nil, err
	}
	return config, r.setVerification(config, prefix)
}

func (r *resolver) setVerification(config *tls.Config, prefix string) error {
	verification, hostCheck := r.take(prefix+"enable.ssl.certificate.verification"), r.take(prefix+"ssl.endpoint.identification.algorithm")
	verify, err := verification.boolean(true)
	if err != nil {
		return err
	}
	algorithm, err := hostCheck.choice("none", "https")
	switch {
	case err != nil:
		return err
	case !verify:
		config.InsecureSkipVerify = true
		r.Notes = append(r.Notes, verification.name+" is false, so anyone on the way can pose as the server")
	case hostCheck.given() && algorithm == "none":
		// Go checks both the chain and the name, or neither.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return tlscheck.Chain(state.PeerCertificates, config) }
	}
	return nil
}

// authorities returns nil for the system's own.
func (r *resolver) authorities(prefix string) (*x509.CertPool, error) {
	store := r.take(prefix+"ssl.truststore.location", prefix+"ssl.truststore.certificates")
	password := r.text(prefix + "ssl.truststore.password")
	if store.text == "" || store.text == systemAuthorities {
		return nil, nil
	}
	data, err := store.content()
	if err != nil {
		return nil, err
	}
	certificates, err := keystore.Authorities(data, password)
	if err != nil {
		return nil, store.withOrigin(r.namePassword(err, prefix+"ssl.truststore.password", ""))
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

func (r *resolver) identities(prefix string) ([]tls.Certificate, error) {
	key := r.take(prefix+"ssl.keystore.location", prefix+"ssl.keystore.key", prefix+"ssl.key.location")
	chain := r.take(prefix+"ssl.keystore.certificate.chain", prefix+"ssl.certificate.location")
	storePassword, keyPassword := prefix+"ssl.keystore.password", prefix+"ssl.key.password"
	passwords := keystore.Passwords{Store: r.text(storePassword), Key: r.text(keyPassword)}
	var stores [][]byte
	sources := slices.DeleteFunc([]value{key, chain}, func(v value) bool { return v.text == "" })
	for _, source := range sources {
		data, err := source.content()
		if err != nil {
			return nil, err
		}
		stores = append(stores, data)
	}
	if len(stores) == 0 {
		return nil, nil
	}
	identities, err := keystore.Identities(passwords, stores...)
	return identities, sources[0].withOrigin(r.namePassword(err, storePassword, keyPassword))
}

func (r *resolver) namePassword(err error, storeSetting, keySetting string) error {
	switch {
	case errors.Is(err, keystore.ErrStorePassword):
		return withHints(fmt.Errorf("%w: check %s", err, storeSetting), r.peek(storeSetting))
	case errors.Is(err, keystore.ErrKeyPassword):
		return withHints(fmt.Errorf("%w: check %s", err, keySetting), r.peek(keySetting))
	}
	return err
}

func namesFile(name, text string) bool {
	return name == keytabName || name == jaasFileName || name == krb5FileName ||
		strings.HasSuffix(name, ".location") && text != systemAuthorities && !keystore.IsPEM([]byte(text))
}

// content returns the file that a location names, or else the value's own text.
func (v value) content() ([]byte, error) {
	if !namesFile(v.name, v.text) {
		return []byte(v.text), nil
	}
	if v.lostBackslash {
		return nil, v.errorf("%s", properties.BackslashAdvice)
	}
	var tried []string
	for _, dir := range v.dirs {
		path, _ := filepath.Abs(configfile.Locate(v.text, dir))
		data, err := readStore(path)
		switch {
		case err == nil:
			return data, nil
		case !errors.Is(err, fs.ErrNotExist):
			return nil, v.withOrigin(readError(path, err))
		case !slices.Contains(tried, path):
			tried = append(tried, path)
		}
	}
	if quotedOrCommented.MatchString(v.text) {
		return nil, v.errorf("write the path with no quotes around it and no comment after it")
	}
	return nil, v.errorf("there is no file %s", strings.Join(tried, ", nor "))
}

// readStore joins the PEM files of a folder, as librdkafka takes one for its authorities.
func readStore(path string) ([]byte, error) {
	if entries, err := os.ReadDir(path); err == nil {
		var all []byte
		for _, entry := range entries {
			if text, _ := textfile.Read(filepath.Join(path, entry.Name())); keystore.IsPEM(text) {
				all = append(all, text...)
			}
		}
		return all, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(data) // neither JKS nor PKCS#12 starts like a byte order mark
}
