/** The version of the file format, which changes apart from the package's. */
export const FORMAT_VERSION = 1
