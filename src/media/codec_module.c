/* This module has no code. A search of it finds the functions of the libraries that it links. */
typedef int NotEmpty;
