// Package keystore reads certificates and keys from PEM, JKS and PKCS#12. It goes by the content,
// since many files named .jks are PKCS#12.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

// The passwords that can be missing or wrong.
var (
	ErrStorePassword = errors.New("the store's password is missing or wrong")
	ErrKeyPassword   = errors.New("the key's password is missing or wrong")
)

var (
	jksMagic   = []byte{0xfe, 0xed, 0xfe, 0xed}
	jceksMagic = []byte{0xce, 0xce, 0xce, 0xce}
)

const derSequence = 0x30

// Passwords open a store. Key is needed only where it differs from Store.
type Passwords struct{ Store, Key string }

// contents is what a store holds.
type contents struct {
	certificates []*x509.Certificate
	keys         []crypto.PrivateKey
}

// Authorities returns every certificate in a store.
func Authorities(data []byte, password string) ([]*x509.Certificate, error) {
	found, err := open(data, Passwords{Store: password}, false)
	if err == nil && len(found.certificates) == 0 {
		err = errors.New("it holds no certificate that can be read")
	}
	return found.certificates, err
}

// Identities returns each key in the stores, with its chain of certificates from any of them.
func Identities(passwords Passwords, stores ...[]byte) ([]tls.Certificate, error) {
	var all contents
	for _, data := range stores {
		found, err := open(data, passwords, true)
		if err != nil {
			return nil, err
		}
		all.keys, all.certificates = append(all.keys, found.keys...), append(all.certificates, found.certificates...)
	}
	if len(all.keys) == 0 {
		return nil, errors.New("it holds no private key: is it the trust store?")
	}
	var identities []tls.Certificate
	for _, key := range all.keys {
		if identity, ok := all.identity(key); ok {
			identities = append(identities, identity)
		}
	}
	if len(identities) == 0 {
		return nil, errors.New("no certificate belongs to the private key")
	}
	return identities, nil
}

func open(data []byte, passwords Passwords, withKeys bool) (contents, error) {
	switch {
	case bytes.HasPrefix(data, jksMagic):
		return openJKS(data, passwords, withKeys)
	case bytes.HasPrefix(data, jceksMagic):
		return contents{}, errors.New("JCEKS is not supported: convert it with keytool -importkeystore -deststoretype PKCS12")
	case IsPEM(data):
		return openPEM(data, passwords, withKeys)
	case len(data) == 0 || data[0] != derSequence:
		return contents{}, errors.New("it is not PEM, JKS or PKCS#12")
	}
	if certificates, err := x509.ParseCertificates(data); err == nil {
		return contents{certificates: certificates}, nil
	}
	return openPKCS12(data, passwords)
}

// add skips a certificate that Go cannot parse. Java's cacerts has some old ones of that kind.
func (c *contents) add(der []byte) {
	if certificate, err := x509.ParseCertificate(der); err == nil {
		c.certificates = append(c.certificates, certificate)
	}
}

// identity follows the issuers from the key's own certificate, since files list them in any order.
func (c contents) identity(key crypto.PrivateKey) (tls.Certificate, bool) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, false
	}
	public := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	identity := tls.Certificate{PrivateKey: key}
	rest := slices.Clone(c.certificates)
	next := slices.IndexFunc(rest, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
	if next >= 0 {
		identity.Leaf = rest[next]
	}
	for next >= 0 {
		link := rest[next]
		identity.Certificate = append(identity.Certificate, link.Raw)
		rest = slices.DeleteFunc(rest, link.Equal)
		next = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) })
	}
	return identity, identity.Leaf != nil
}

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		return nil, errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519")
	}
	return key, nil
}
