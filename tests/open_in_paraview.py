"""Opens a series in ParaView, and prints what it finds at each time as JSON. Run it with pvpython."""

import json
import sys

from paraview import servermanager, simple


def parts(data):
    if not data.IsA("vtkMultiBlockDataSet"):
        return [data]
    return [part for n in range(data.GetNumberOfBlocks()) for part in parts(data.GetBlock(n))]


def describe(reader, time):
    reader.UpdatePipeline(time)
    found = parts(servermanager.Fetch(reader))
    body = found[0].GetPointData().GetArray("body")
    return {
        "time": time,
        "points": [part.GetNumberOfPoints() for part in found],
        "liquid_particles": sum(body.GetValue(n) == -1 for n in range(found[0].GetNumberOfPoints())),
    }


series = simple.OpenDataFile(sys.argv[1])
print(json.dumps([describe(series, time) for time in series.TimestepValues]))
