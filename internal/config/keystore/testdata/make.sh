#!/bin/sh
# Writes one throw-away key and its chain in each form, with OpenSSL 3 and Java's keytool.
set -e
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=authority -keyout ca.key -out ca.pem
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=client -CA ca.pem -CAkey ca.key -keyout plain.key -out client.pem
openssl x509 -in ca.pem -outform der -out ca.der
openssl pkcs8 -topk8 -in plain.key -passout pass:key-pw -out aes.key
openssl pkcs8 -topk8 -in plain.key -passout pass:key-pw -v1 PBE-SHA1-3DES -out 3des.key
openssl pkcs8 -topk8 -in plain.key -passout pass:key-pw -scrypt -out scrypt.key
openssl rsa -in plain.key -traditional -aes256 -passout pass:key-pw -out legacy.key
openssl pkcs12 -export -inkey plain.key -in client.pem -certfile ca.pem -name client -passout pass:store-pw -out openssl.p12
for type in jks pkcs12; do
	rm -f "keys.$type" "trust.$type"
	keytool -importkeystore -srckeystore openssl.p12 -srcstorepass store-pw -srcalias client \
		-destkeystore "keys.$type" -deststoretype $type -deststorepass store-pw -destkeypass key-pw
	for store in keys trust; do
		keytool -importcert -noprompt -alias ca -file ca.pem -keystore "$store.$type" -storetype $type -storepass store-pw
	done
done
rm ca.key plain.key
