/** The package's version, for desync reports and files. A test keeps it equal to package.json's. */
export const VERSION = "0.2.0";
