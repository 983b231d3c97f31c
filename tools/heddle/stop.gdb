# heddle has stopped inside its own code. Go up to the guilty thread's own frame.
python
if gdb.selected_inferior().pid:
    frame = gdb.newest_frame()
    while frame is not None and (gdb.solib_name(frame.pc()) or not frame.find_sal().symtab or "<heddle>" in frame.find_sal().symtab.filename):
        frame = frame.older()
    if frame is not None:
        frame.select()
        gdb.execute("frame")
end
