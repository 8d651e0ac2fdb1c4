"""Builds the wheel."""

load("@toolchain//:paths.bzl", "PREFIX")

def _wheel_impl(ctx):
    # A folder, because the file's name holds the version, which is not known before the build.
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args()
    arguments.add(ctx.file._script)
    arguments.add("--output", folder.path)
    arguments.add("--toolchain", PREFIX)
    arguments.add("--metadata", ctx.file.metadata)
    arguments.add("--command", ctx.file.command)
    arguments.add_all("--programs", ctx.files.programs)
    arguments.add_all("--licenses", ctx.files.license_files)
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = [arguments],
        inputs = [ctx.file._script, ctx.file.metadata, ctx.file.command] +
                 ctx.files.programs + ctx.files.license_files,
        outputs = [folder],
        mnemonic = "Wheel",
    )
    return [DefaultInfo(files = depset([folder]))]

wheel = rule(
    doc = "A folder that holds one wheel, with the programs and the libraries that they load.",
    implementation = _wheel_impl,
    attrs = {
        "command": attr.label(allow_single_file = True, doc = "The program that goes on the PATH."),
        "license_files": attr.label_list(allow_files = True),
        "metadata": attr.label(allow_single_file = True),
        "programs": attr.label_list(allow_files = True, doc = "The programs that it starts."),
        "_python": attr.label(allow_single_file = True, default = "@packaging//:python"),
        "_script": attr.label(allow_single_file = True, default = ":make_wheel.py"),
    },
)
