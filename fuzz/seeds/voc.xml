<?xml version="1.0" encoding="ISO-8859-1"?>
<annotation><filename>a.jpg</filename><size><width>90</width><height>70</height></size>
<object><name>a</name><difficult>0</difficult><bndbox><xmin>2</xmin><ymin>3.5</ymin><xmax>40</xmax><ymax>50</ymax></bndbox></object>
<object><name>b</name><bndbox><xmin>-2</xmin><ymin>1</ymin><xmax>99</xmax><ymax>9</ymax></bndbox></object>
</annotation>
