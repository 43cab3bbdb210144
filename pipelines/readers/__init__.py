"""Read input files into pages, without Beam.

`planning.plan_inputs` lists the inputs and pairs annotation files with their images. `reading.read_item` reads one
planned item in a resource-limited child process, with the module of `formats` that `registry` selects.
`page_images` decodes the pixels of input pages under the same limits.
"""
