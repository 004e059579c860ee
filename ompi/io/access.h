/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading and writing. */
#pragma once

#include "ompi/io/file.h"

enum ompi_file_pointer { OMPI_AT, OMPI_INDIVIDUAL, OMPI_SHARED, OMPI_ORDERED };
enum ompi_direction { OMPI_READ, OMPI_WRITE };

/* What the program asks for. */
struct ompi_access_call {
    enum ompi_direction direction;
    enum ompi_file_pointer pointer;
    struct ompi_file *file;
    int64_t offset; /* for OMPI_AT */
    const void *buffer;
    int64_t count;
    struct ompi_datatype *type;
};

#define OMPI_ACCESS(...) (&(struct ompi_access_call){__VA_ARGS__})

struct ompi_access {
    struct ompi_request request;
    struct ompi_access_call call;
    int64_t start;           /* in the view's stream */
    struct ompi_cursor data; /* as in the file; a read that meets the end lowers its size */
    const struct ompi_datarep *datarep;
    char *converted; /* for a representation other than the native one */
    char *explanation;
};

/* Move the data by this rank's own system calls (direct.c). */
OPAL_MUST_CHECK int ompi_access_directly(struct ompi_access *access);

/* Those calls. A read sets *size to what there was. */
OPAL_MUST_CHECK int ompi_file_write(const struct ompi_file *file, const char *bytes, size_t size,
                                    int64_t offset);
OPAL_MUST_CHECK int ompi_file_read(const struct ompi_file *file, char *bytes, size_t *size,
                                   int64_t offset);

/* Move it together with the other ranks, and then finish the access (exchange.c). */
OPAL_MUST_CHECK int ompi_access_collectively(struct ompi_access *access);

/* Convert what was read, and complete the request with a status that is explained. */
void ompi_access_finish(struct ompi_access *access, int status);

/* The MPI calls. */
int ompi_file_access(const struct ompi_access_call *call, bool collective, MPI_Status *status);
int ompi_file_start(const struct ompi_access_call *call, bool collective,
                    struct ompi_request **request);
int ompi_file_begin(const struct ompi_access_call *call);
int ompi_file_end(struct ompi_file *file, MPI_Status *status);
