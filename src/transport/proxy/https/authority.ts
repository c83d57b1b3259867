// The certificate authority of one run. Its key exists only in this process's memory.
//
// A program's environment names the authority's certificate, and `spawn` cannot wait for one to be made. So this uses
// the schemas that @peculiar/x509 is built on, with Node's synchronous signing. That package's own generator is
// asynchronous, and needs a global `Reflect` polyfill in the user's process.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto'
import { createRequire } from 'node:module'
import { isIP } from 'node:net'
import type * as Schema from '@peculiar/asn1-schema'
import type * as X509 from '@peculiar/asn1-x509'

const require = createRequire(import.meta.url)
const schema = (): typeof Schema => require('@peculiar/asn1-schema')
const x509 = (): typeof X509 => require('@peculiar/asn1-x509')

const COMMON_NAME = '2.5.4.3'
const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2'

/** Fixed dates, since a test may fake the clock. The key and the trust in it end with the run anyway. */
const VALIDITY = { notBefore: new Date('1970-01-01'), notAfter: new Date('2199-01-01') }

/** The subject or the issuer of a certificate. */
interface Party {
  name: X509.Name
  keyInfo: X509.SubjectPublicKeyInfo
  keyId: Buffer
  privateKey: KeyObject
}

export class Authority {
  /** In PEM. */
  readonly certificate: string
  readonly #self = newParty('respool authority')

  constructor() {
    const { BasicConstraints, KeyUsage, KeyUsageFlags, id_ce_basicConstraints, id_ce_keyUsage } = x509()
    this.certificate = this.#sign(this.#self, [
      extension(id_ce_basicConstraints, new BasicConstraints({ cA: true, pathLenConstraint: 0 }), { critical: true }),
      extension(id_ce_keyUsage, new KeyUsage(KeyUsageFlags.keyCertSign), { critical: true }),
    ])
  }

  /** A key and a certificate for a server with this name or address, in PEM. */
  issue(host: string): { key: string; cert: string } {
    const x = x509()
    const server = newParty('respool proxy')
    const name = new x.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host })
    const cert = this.#sign(server, [
      extension(x.id_ce_keyUsage, new x.KeyUsage(x.KeyUsageFlags.digitalSignature), { critical: true }),
      extension(x.id_ce_extKeyUsage, new x.ExtendedKeyUsage([x.id_kp_serverAuth])),
      extension(x.id_ce_subjectAltName, new x.SubjectAlternativeName([name])),
    ])
    return { key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(), cert }
  }

  #sign(subject: Party, extensions: X509.Extension[]): string {
    const [x, { AsnConvert }, issuer] = [x509(), schema(), this.#self]
    const algorithm = new x.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 })
    const keyIdentifier = new x.KeyIdentifier(issuer.keyId)
    const tbsCertificate = new x.TBSCertificate({
      version: x.Version.v3,
      // The first byte keeps the number positive, and free of leading zeros.
      serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
      signature: algorithm,
      issuer: issuer.name,
      validity: new x.Validity(VALIDITY),
      subject: subject.name,
      subjectPublicKeyInfo: subject.keyInfo,
      extensions: new x.Extensions([
        ...extensions,
        // Python 3.13 refuses a chain without these two.
        extension(x.id_ce_subjectKeyIdentifier, new x.SubjectKeyIdentifier(subject.keyId)),
        extension(x.id_ce_authorityKeyIdentifier, new x.AuthorityKeyIdentifier({ keyIdentifier })),
      ]),
    })
    const signature = sign('sha256', Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer.privateKey)
    const signatureValue = Uint8Array.from(signature).buffer
    const certificate = new x.Certificate({ tbsCertificate, signatureAlgorithm: algorithm, signatureValue })
    return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString()
  }
}

let shared: Authority | undefined

/** The authority of this process, which is made when it is first asked for. */
export function authority(): Authority {
  shared ??= new Authority()
  return shared
}

function newParty(title: string): Party {
  const x = x509()
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const der = publicKey.export({ type: 'spki', format: 'der' })
  const keyId = createHash('sha256').update(der).digest().subarray(0, 20)
  // Clients look an issuer up by its name, and a run inside another run trusts two authorities.
  const value = new x.AttributeValue({ utf8String: `${title} ${keyId.toString('hex', 0, 6)}` })
  const commonName = new x.AttributeTypeAndValue({ type: COMMON_NAME, value })
  const name = new x.Name([new x.RelativeDistinguishedName([commonName])])
  return { name, keyInfo: schema().AsnConvert.parse(der, x.SubjectPublicKeyInfo), keyId, privateKey }
}

function extension(extnID: string, value: object, { critical = false } = {}): X509.Extension {
  const { AsnConvert, OctetString } = schema()
  return new (x509().Extension)({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) })
}
