<?xml version="1.0" encoding="utf-8"?>
<TS version="2.1">
<context>
<name>FloodSusceptibility</name>
<message><source>1 flooded, 0 dry, nodata not studied. Look at it to check how the flood layer was read.</source><translation type="unfinished"/></message>
<message><source>1 hit, 2 miss, 3 false alarm, 4 rightly dry; nodata where not studied.</source><translation type="unfinished"/></message>
<message><source>1 or yes for flooded, 0, -1 or no for dry, and NULL for unlabeled.</source><translation type="unfinished"/></message>
<message><source>1 where the probability reaches the threshold, else 0.</source><translation type="unfinished"/></message>
<message><source>1. Start here</source><translation type="unfinished"/></message>
<message><source>2. Terrain and factors</source><translation type="unfinished"/></message>
<message><source>3. Samples</source><translation type="unfinished"/></message>
<message><source>4. Train</source><translation type="unfinished"/></message>
<message><source>5. Compare and evaluate</source><translation type="unfinished"/></message>
<message><source>6. Predict</source><translation type="unfinished"/></message>
<message><source>7. Zones and exposure</source><translation type="unfinished"/></message>
<message><source>8. Depth and loss</source><translation type="unfinished"/></message>
<message><source>A .floodmodel file for the prediction tools. It holds no code. Only Gaussian-kernel SVMs store training rows in it, and only geographically weighted models their locations.</source><translation type="unfinished"/></message>
<message><source>A .floodmodel file from one of the training tools.</source><translation type="unfinished"/></message>
<message><source>A band or field, such as hand or gfi. Empty: the one that separates the classes best.</source><translation type="unfinished"/></message>
<message><source>A band&#x27;s name or number, for a raster that has several.</source><translation type="unfinished"/></message>
<message><source>A field of the assets to sum, such as the insured value.</source><translation type="unfinished"/></message>
<message><source>A field of the assets with the floor&#x27;s height above the ground, in metres.</source><translation type="unfinished"/></message>
<message><source>A field of the assets with the loss at a damage of 1.</source><translation type="unfinished"/></message>
<message><source>A field of the assets with the name of each one&#x27;s curve.</source><translation type="unfinished"/></message>
<message><source>A general curve of Huizinga et al. (2017). Leave it empty to use your own.</source><translation type="unfinished"/></message>
<message><source>A point for each sample, in their order. Its bandwidth (neighbours), tree settings, and importance_ for each feature.</source><translation type="unfinished"/></message>
<message><source>A point for each sample, in their order. Its intercept, and coef_ and t_ for each feature, in the feature&#x27;s own unit.</source><translation type="unfinished"/></message>
<message><source>A point gets the depth of its cell, and a footprint the mean of its cells. The curve turns the depth above the floor into a share of the value. The annual loss is the integral of the loss over annual probability.

Choose a JRC curve or give your own table: there is no default. An asset outside the map, without a value or without a curve is counted, but not assessed.

This is screening, not hydraulics: it knows nothing of flow, culverts or failing defences.</source><translation type="unfinished"/></message>
<message><source>A prediction blends dozens of locations. Empty: from 8 for few samples to 2 for many.</source><translation type="unfinished"/></message>
<message><source>A probability map, or any raster that ranks flood-prone ground.</source><translation type="unfinished"/></message>
<message><source>A probability, zone, depth or other raster of this plugin.</source><translation type="unfinished"/></message>
<message><source>A raster in any CRS and cell size.</source><translation type="unfinished"/></message>
<message><source>A raster of zones from 1 to 5, such as Classify zones makes.</source><translation type="unfinished"/></message>
<message><source>A raster with a band depth_&lt;years&gt; for each period, as Annual probability makes.</source><translation type="unfinished"/></message>
<message><source>A raster with one named band for each feature, such as Terrain features makes.</source><translation type="unfinished"/></message>
<message><source>A row for each class of each factor: its categories, or fifths of the land.</source><translation type="unfinished"/></message>
<message><source>A row for each district and zone, with the zone&#x27;s range of values.</source><translation type="unfinished"/></message>
<message><source>A row for each method and number of labels: means, with low_ and high_ bounds of 95% intervals.</source><translation type="unfinished"/></message>
<message><source>A row for each method and validation. Fields with low_ and high_ bound 95% intervals.</source><translation type="unfinished"/></message>
<message><source>A small fixed model rates each cell by its height above rivers and valley floors. The score is relative, and no chance of flooding. On very flat terrain it fails, and the log says so.

With any known floods, even a few points, use Map flood susceptibility.</source><translation type="unfinished"/></message>
<message><source>A table with the columns depth (m above the floor) and damage (0 to 1), and a column curve if it holds several.</source><translation type="unfinished"/></message>
<message><source>A4, at 300 dpi.</source><translation type="unfinished"/></message>
<message><source>AICc</source><translation type="unfinished"/></message>
<message><source>AUC</source><translation type="unfinished"/></message>
<message><source>AUC expected beyond the known floods</source><translation type="unfinished"/></message>
<message><source>AUC on held-out ground</source><translation type="unfinished"/></message>
<message><source>Accuracy</source><translation type="unfinished"/></message>
<message><source>Adaptive counts neighbours, so it widens where samples are sparse. Fixed is a distance.</source><translation type="unfinished"/></message>
<message><source>Add factors</source><translation type="unfinished"/></message>
<message><source>Added to the set: wetness index, stream power (m), aspect as sine and cosine, depression depth (m) and drainage density (km/km²).</source><translation type="unfinished"/></message>
<message><source>Adds rainfall, land cover, distances and other factors to a feature stack.</source><translation type="unfinished"/></message>
<message><source>Adds three reasons in words, and each feature&#x27;s SHAP value in log-odds.</source><translation type="unfinished"/></message>
<message><source>All rivers takes an unflooded valley as dry. Main rivers only takes the valleys of unmapped tributaries as not studied, which harms a map that does cover them.</source><translation type="unfinished"/></message>
<message><source>An asset is counted, with all its value, in the zone at its point, or at the centre of its line or polygon. Lengths (length_m) and areas (area_m2) are divided exactly among the zones, and spread_value divides each value in the same proportion.

A raster&#x27;s counts are summed. Whatever lies outside the map has a row of its own, so the totals add up.</source><translation type="unfinished"/></message>
<message><source>An event or basin that folds must not split. It replaces the spatial blocks.</source><translation type="unfinished"/></message>
<message><source>Annual probability</source><translation type="unfinished"/></message>
<message><source>Applicability</source><translation type="unfinished"/></message>
<message><source>Applies a flood model to addresses, catchments or table rows.</source><translation type="unfinished"/></message>
<message><source>Applies a flood model to every cell of a feature stack.</source><translation type="unfinished"/></message>
<message><source>Area</source><translation type="unfinished"/></message>
<message><source>Area that the flood map covers</source><translation type="unfinished"/></message>
<message><source>Areas to leave out</source><translation type="unfinished"/></message>
<message><source>Assets</source><translation type="unfinished"/></message>
<message><source>Assets with losses</source><translation type="unfinished"/></message>
<message><source>Assets with their zone</source><translation type="unfinished"/></message>
<message><source>At cell centres, with the stack&#x27;s values.</source><translation type="unfinished"/></message>
<message><source>At least</source><translation type="unfinished"/></message>
<message><source>At most one a cell.</source><translation type="unfinished"/></message>
<message><source>Automatic finds them, and routes them as the large rivers that they are. Empty: Automatic for the Extended features, else None.</source><translation type="unfinished"/></message>
<message><source>Automatic masks the sea, its bed, and zeros that stand for nodata. Land keeps them.</source><translation type="unfinished"/></message>
<message><source>Automatic recognises a map that stops at a river size, and rates the valleys of smaller streams by their likeness to the mapped ones. All rivers takes them as dry, and Main rivers only as not studied.</source><translation type="unfinished"/></message>
<message><source>Automatic takes the unit that the file states, else metres. If the file states none and its CRS is in feet, you must choose.</source><translation type="unfinished"/></message>
<message><source>Automatic takes the unit that the file states, else metres. If the file states none and its CRS is in feet, you must choose. Choosing a unit also skips the checks that the DEM is plausible.</source><translation type="unfinished"/></message>
<message><source>Automatic takes the unit that the file states, else that of its CRS (metres for degrees). Choosing a unit also skips the checks that the DEM is plausible.</source><translation type="unfinished"/></message>
<message><source>Automatic: the safest rule that the raster allows. Flood capture: by shares of the floods. Probability breaks: at fixed values. Quantiles: by shares of the area. Natural breaks: with the least variance within zones.</source><translation type="unfinished"/></message>
<message><source>Average precision</source><translation type="unfinished"/></message>
<message><source>Balanced accuracy</source><translation type="unfinished"/></message>
<message><source>Balanced precision</source><translation type="unfinished"/></message>
<message><source>Band</source><translation type="unfinished"/></message>
<message><source>Band 1: how unlike the training samples each cell is. Band 2: 1 where the validation score holds, else 0.</source><translation type="unfinished"/></message>
<message><source>Bands are matched to the model&#x27;s features by name, in any order. The stack is read block by block, so its size is not limited by memory.</source><translation type="unfinished"/></message>
<message><source>Bandwidth (neighbours or metres)</source><translation type="unfinished"/></message>
<message><source>Bandwidth (neighbours)</source><translation type="unfinished"/></message>
<message><source>Bandwidth type</source><translation type="unfinished"/></message>
<message><source>Best model</source><translation type="unfinished"/></message>
<message><source>Between two maps, the water is taken to rise evenly with the logarithm of the period. A cell in the most frequent flood has at least that probability, and one outside the rarest has less than that, written as 0. Ground that was not studied is nodata.

This is the chance of flooding in any one year. Map flood susceptibility gives something else: the probability of lying in one reference flood.

This is screening, not hydraulics: it knows nothing of flow, culverts or failing defences.</source><translation type="unfinished"/></message>
<message><source>Both classes count equally</source><translation type="unfinished"/></message>
<message><source>Both classes together. Empty: 4, 10, 20, 50, 100, 300, 1000.</source><translation type="unfinished"/></message>
<message><source>Brier score</source><translation type="unfinished"/></message>
<message><source>Brier skill</source><translation type="unfinished"/></message>
<message><source>By flood capture, Very high holds half of the floods, High a quarter, Moderate 15%, Low 8% and Very low 2%. On this plugin&#x27;s maps, Automatic also keeps the breaks at or below the values 0.02, 0.1, 0.25 and 0.5, so that no name understates the chance of flooding. Other rasters need the known floods; without them they get fifths of the area.

The raster&#x27;s attribute table has each zone&#x27;s range, area and share of the floods. Land without a value stays nodata.</source><translation type="unfinished"/></message>
<message><source>CRS of a table&#x27;s coordinates</source><translation type="unfinished"/></message>
<message><source>Calibration error</source><translation type="unfinished"/></message>
<message><source>Cancelled. No file is left half written.</source><translation type="unfinished"/></message>
<message><source>Catchment factors</source><translation type="unfinished"/></message>
<message><source>Catchments</source><translation type="unfinished"/></message>
<message><source>Categorical factors</source><translation type="unfinished"/></message>
<message><source>Categorical feature fields</source><translation type="unfinished"/></message>
<message><source>Cell size of the raster (m)</source><translation type="unfinished"/></message>
<message><source>Chooses the two settings above, where empty, by spatial cross-validation within each training part. Takes about ten times as long.</source><translation type="unfinished"/></message>
<message><source>Classic six: elevation, slope, curvature, contributing area, distance to the stream along the flow path, and height above it (HAND).

Multi-scale adds heights above and distances to larger rivers, the geomorphic flood index (GFI), and relief in windows of three sizes.

Extended adds heights above smooth river surfaces, a cell&#x27;s elevation rank in its valley, and smoothed HAND and slope. It also routes the rivers that enter the DEM.

Distances, areas and heights are true metres, whatever the DEM&#x27;s CRS and unit.</source><translation type="unfinished"/></message>
<message><source>Classify zones</source><translation type="unfinished"/></message>
<message><source>Compare models</source><translation type="unfinished"/></message>
<message><source>Compress skewed features</source><translation type="unfinished"/></message>
<message><source>Compresses long tails and gives each feature a standard deviation of 1. Without it, widths are in the features&#x27; own units.</source><translation type="unfinished"/></message>
<message><source>Contributing area</source><translation type="unfinished"/></message>
<message><source>Coordinate system</source><translation type="unfinished"/></message>
<message><source>Counts and sums the assets, people or land in each zone.</source><translation type="unfinished"/></message>
<message><source>Counts and sums, with a row for each district.</source><translation type="unfinished"/></message>
<message><source>Critical success index</source><translation type="unfinished"/></message>
<message><source>Curve field</source><translation type="unfinished"/></message>
<message><source>Cuts a susceptibility raster into five zones, from very low to very high.</source><translation type="unfinished"/></message>
<message><source>Cuts one feature, such as HAND or GFI, at its best value: the baseline to beat.</source><translation type="unfinished"/></message>
<message><source>Damage curve</source><translation type="unfinished"/></message>
<message><source>Dask scheduler</source><translation type="unfinished"/></message>
<message><source>Decision trees vote on each place. They find thresholds and interactions between features by themselves.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>Depth uncertainty</source><translation type="unfinished"/></message>
<message><source>Depths by period</source><translation type="unfinished"/></message>
<message><source>Derives exactly the bands and ground scales that this model was trained on, instead of a feature set. Use it to apply a model to another basin.</source><translation type="unfinished"/></message>
<message><source>Derives the terrain features that floods depend on, as one multiband raster.</source><translation type="unfinished"/></message>
<message><source>Design rainfall (mm)</source><translation type="unfinished"/></message>
<message><source>Differences are measured from the first.</source><translation type="unfinished"/></message>
<message><source>Distance to</source><translation type="unfinished"/></message>
<message><source>Distance weighting</source><translation type="unfinished"/></message>
<message><source>District name field</source><translation type="unfinished"/></message>
<message><source>Districts</source><translation type="unfinished"/></message>
<message><source>Divides a DEM into sub-catchments, or takes yours, and computes flash-flood factors.</source><translation type="unfinished"/></message>
<message><source>Drainage</source><translation type="unfinished"/></message>
<message><source>Draws</source><translation type="unfinished"/></message>
<message><source>Draws points whose flood status is unknown, for the Laplacian SVM.</source><translation type="unfinished"/></message>
<message><source>Draws training points from a flood map or flood points, with the stack&#x27;s values.</source><translation type="unfinished"/></message>
<message><source>Dry</source><translation type="unfinished"/></message>
<message><source>Dry values</source><translation type="unfinished"/></message>
<message><source>Duration of the design rainfall (hours)</source><translation type="unfinished"/></message>
<message><source>ESRI codes: 1 east, 2 south-east, 4 south, and so on to 128 north-east; 0 at outlets.</source><translation type="unfinished"/></message>
<message><source>Each fold&#x27;s blocks of ground are held out in turn. 0 skips validation, and with it the AUC and the fitted calibration.</source><translation type="unfinished"/></message>
<message><source>Each place has its own regression, in which nearby samples count most. Far from all samples, the map is that of the global regression. Reference: Yao et al. (2023). The model file contains the locations of training samples: share it only where you may share the samples.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>Each point is linked to at most this many others with the most similar features. On terrain, few did best; a graph that must hold together needs about 10.</source><translation type="unfinished"/></message>
<message><source>Each sample&#x27;s forest learns mostly from nearby samples, with the bandwidth and tree shape that do best there. A prediction is the distance-weighted mean of the forests in reach; far from all samples it is the global forest&#x27;s. Reference: Yao et al. (2023). The model file contains the locations of training samples: share it only where you may share the samples.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>Each small tree corrects the errors of those before it. The model does not use location.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>Each with its default settings.</source><translation type="unfinished"/></message>
<message><source>Edit a Copy in the Model Designer…</source><translation type="unfinished"/></message>
<message><source>Elevation model (DEM)</source><translation type="unfinished"/></message>
<message><source>Empty: 3 GB, or half of what is free if that is less. Results do not depend on it.</source><translation type="unfinished"/></message>
<message><source>Empty: Extended, or Classic six if COVERAGE is Main rivers only.</source><translation type="unfinished"/></message>
<message><source>Empty: WGS 84 for longitudes and latitudes. Other coordinates need it.</source><translation type="unfinished"/></message>
<message><source>Empty: a tenth of the side of the area that the samples cover.</source><translation type="unfinished"/></message>
<message><source>Empty: each location gets the one that does best around it.</source><translation type="unfinished"/></message>
<message><source>Empty: the first text field with a name for each, else the row number.</source><translation type="unfinished"/></message>
<message><source>Empty: the kind of raster.</source><translation type="unfinished"/></message>
<message><source>Empty: the kind of report.</source><translation type="unfinished"/></message>
<message><source>Empty: the model&#x27;s own threshold, which balances misses and false alarms.</source><translation type="unfinished"/></message>
<message><source>Empty: the square root of the number of features, unless tuned.</source><translation type="unfinished"/></message>
<message><source>Empty: the stack&#x27;s grid, or else about 4 million cells.</source><translation type="unfinished"/></message>
<message><source>Empty: they are delineated.</source><translation type="unfinished"/></message>
<message><source>Empty: tuned for each location.</source><translation type="unfinished"/></message>
<message><source>Evaluate map</source><translation type="unfinished"/></message>
<message><source>Every cell is flooded, dry or not studied, and only the first two are sampled. The log says how the flood layer was read.

The field label is 1 or 0. The field area_wt is the share of the studied land that a point stands for, which lets training give true probabilities from balanced samples.</source><translation type="unfinished"/></message>
<message><source>Every feature is a flood</source><translation type="unfinished"/></message>
<message><source>Every polygon is a flood</source><translation type="unfinished"/></message>
<message><source>Expected annual loss of all assessed assets</source><translation type="unfinished"/></message>
<message><source>Expected loss</source><translation type="unfinished"/></message>
<message><source>Explain each value</source><translation type="unfinished"/></message>
<message><source>Explain raster</source><translation type="unfinished"/></message>
<message><source>Export map</source><translation type="unfinished"/></message>
<message><source>Exposure</source><translation type="unfinished"/></message>
<message><source>Extended gives the most accurate maps, and Classic six the fastest.</source><translation type="unfinished"/></message>
<message><source>Extent</source><translation type="unfinished"/></message>
<message><source>Extra bands</source><translation type="unfinished"/></message>
<message><source>F1</source><translation type="unfinished"/></message>
<message><source>Factor statistics</source><translation type="unfinished"/></message>
<message><source>Factors</source><translation type="unfinished"/></message>
<message><source>Factors may have any CRS, cell size and extent. Numbers are interpolated or averaged. Categories take the nearest or the most common class, and stay categories in every model.

Each band is named after its layer, so use the same layer names when you apply a model to another area. Cells where a factor has no value get no prediction.</source><translation type="unfinished"/></message>
<message><source>False alarm</source><translation type="unfinished"/></message>
<message><source>False-positive rate</source><translation type="unfinished"/></message>
<message><source>Feature fields (instead of a stack)</source><translation type="unfinished"/></message>
<message><source>Feature set</source><translation type="unfinished"/></message>
<message><source>Feature stack</source><translation type="unfinished"/></message>
<message><source>Feature to cut</source><translation type="unfinished"/></message>
<message><source>Features that are classes, such as land cover or soil, in numbers or text.</source><translation type="unfinished"/></message>
<message><source>Features tried at each split</source><translation type="unfinished"/></message>
<message><source>Filled DEM</source><translation type="unfinished"/></message>
<message><source>Fills a DEM and finds its flow directions, contributing area and streams.</source><translation type="unfinished"/></message>
<message><source>Flood depth</source><translation type="unfinished"/></message>
<message><source>Flood evidence as read</source><translation type="unfinished"/></message>
<message><source>Flood maps</source><translation type="unfinished"/></message>
<message><source>Flood model</source><translation type="unfinished"/></message>
<message><source>Flood polygons or a raster of flooded cells, in any CRS.</source><translation type="unfinished"/></message>
<message><source>Flood polygons, lines or points, a table with coordinates, or a raster of flooded cells or water depths, in any CRS. It may cover only part of the area.</source><translation type="unfinished"/></message>
<message><source>Flood probability</source><translation type="unfinished"/></message>
<message><source>Flood zones</source><translation type="unfinished"/></message>
<message><source>Flood-prone</source><translation type="unfinished"/></message>
<message><source>Flood-prone from this probability (0 to 1)</source><translation type="unfinished"/></message>
<message><source>Flood-prone from this value</source><translation type="unfinished"/></message>
<message><source>Flood-prone or not</source><translation type="unfinished"/></message>
<message><source>Flooded</source><translation type="unfinished"/></message>
<message><source>Flooded values</source><translation type="unfinished"/></message>
<message><source>Floor height field</source><translation type="unfinished"/></message>
<message><source>Flow direction</source><translation type="unfinished"/></message>
<message><source>Folder for figures</source><translation type="unfinished"/></message>
<message><source>For Main rivers only, to find the marginal area.</source><translation type="unfinished"/></message>
<message><source>For Main rivers only. Empty: the stack&#x27;s elevation band.</source><translation type="unfinished"/></message>
<message><source>For a table without geometry. Empty: found by its name, such as lat, y or northing.</source><translation type="unfinished"/></message>
<message><source>For a table without geometry. Empty: found by its name, such as lon, x or easting.</source><translation type="unfinished"/></message>
<message><source>For an index such as a height above rivers. The direction of this plugin&#x27;s own bands is known without it.</source><translation type="unfinished"/></message>
<message><source>For each factor, numeric or categorical: its variance inflation factor (VIF), its strongest correlation with another, and its mutual information with the label. For each of its classes: the frequency ratio, which is its share of the floods over its share of the land.</source><translation type="unfinished"/></message>
<message><source>For extents, the depths are estimated as in Flood depth.</source><translation type="unfinished"/></message>
<message><source>For flood points: a portfolio or buildings, from which the dry samples are drawn. It keeps the model from learning where people live.</source><translation type="unfinished"/></message>
<message><source>For growing numbers of labels and repeated draws, all methods get the same labels from one half of the ground, and are tested on the other half. The Laplacian SVM also runs with a quarter of the unlabeled points.

This is the comparison of Gnecco et al. (2017), on your samples and with a spatial test.</source><translation type="unfinished"/></message>
<message><source>For polygons only. It can go on to Classify zones.</source><translation type="unfinished"/></message>
<message><source>For raster floods. Empty: not studied if the raster has zeros for dry land.</source><translation type="unfinished"/></message>
<message><source>For the hillshade.</source><translation type="unfinished"/></message>
<message><source>For the kernel classifiers. Empty: samples whose label is NULL, or else a draw from the stack.</source><translation type="unfinished"/></message>
<message><source>For the validation 80/20 split: 0.3 makes it a 70/30 split.</source><translation type="unfinished"/></message>
<message><source>For vector floods: the field that tells flooded features from others.</source><translation type="unfinished"/></message>
<message><source>Four breaks</source><translation type="unfinished"/></message>
<message><source>From 0 to 1: higher is more flood-prone. It is no probability.</source><translation type="unfinished"/></message>
<message><source>From 0 to 1: the chance that a cell like this lies inside the reference flood extent, or a relative score where the flooded share is unknown. The band&#x27;s name says which. Never an annual probability.</source><translation type="unfinished"/></message>
<message><source>From 1 (very low) to 5 (very high), with an attribute table.</source><translation type="unfinished"/></message>
<message><source>From 1 to 5, each with a fifth of the area. They rank, and are no hazard zones.</source><translation type="unfinished"/></message>
<message><source>From a small flow simulation.</source><translation type="unfinished"/></message>
<message><source>Further DEM tiles</source><translation type="unfinished"/></message>
<message><source>Gaussian allows a curved boundary between the classes, and linear a flat one.</source><translation type="unfinished"/></message>
<message><source>Gaussian weights fall with the distance between the features. Binary ones are all 1.</source><translation type="unfinished"/></message>
<message><source>Gives a first, uncalibrated ranking of flood-prone ground from a DEM alone.</source><translation type="unfinished"/></message>
<message><source>Gives each asset&#x27;s flood loss by return period, and its expected annual loss.</source><translation type="unfinished"/></message>
<message><source>Graph links</source><translation type="unfinished"/></message>
<message><source>Graph neighbours (k)</source><translation type="unfinished"/></message>
<message><source>Ground heights as downloaded, in any CRS. It needs no filling or reprojecting. Include the upstream catchment if you can.</source><translation type="unfinished"/></message>
<message><source>Group field</source><translation type="unfinished"/></message>
<message><source>Half flooded, half dry. Empty: 60,000 for the ensemble, 30,000 for gradient boosting, else 10,000.</source><translation type="unfinished"/></message>
<message><source>Heights in metres, on a grid in degrees.</source><translation type="unfinished"/></message>
<message><source>Heights of 0 and below</source><translation type="unfinished"/></message>
<message><source>Heights of the bare ground, in any CRS. Trees and buildings in it make depths wrong.</source><translation type="unfinished"/></message>
<message><source>High</source><translation type="unfinished"/></message>
<message><source>Hit</source><translation type="unfinished"/></message>
<message><source>Hits and misses</source><translation type="unfinished"/></message>
<message><source>Holds each local regression towards the global one, which keeps it finite where all neighbours share a class. 0: the textbook model, as in GWR4.</source><translation type="unfinished"/></message>
<message><source>Holds what exceeds the memory limit, until the job ends. Empty: the output&#x27;s directory.</source><translation type="unfinished"/></message>
<message><source>How a sample&#x27;s weight falls with distance. Bisquare ends at the bandwidth, and is faster.</source><translation type="unfinished"/></message>
<message><source>How alike the scores of linked points must be. 0 gives the SVM. Empty: in proportion to gamma A.</source><translation type="unfinished"/></message>
<message><source>How to draw</source><translation type="unfinished"/></message>
<message><source>In each member. More fit finer detail.</source><translation type="unfinished"/></message>
<message><source>In km², the cell&#x27;s own included.</source><translation type="unfinished"/></message>
<message><source>In log-odds: a band for each feature, location if it is used, and base_value.</source><translation type="unfinished"/></message>
<message><source>In metres above the DEM&#x27;s datum, on flooded cells.</source><translation type="unfinished"/></message>
<message><source>In metres, with a band depth_&lt;years&gt; for each period. Expected loss reads it.</source><translation type="unfinished"/></message>
<message><source>In metres. The period is made up.</source><translation type="unfinished"/></message>
<message><source>In metres: 0 on dry land, and nodata where not studied.</source><translation type="unfinished"/></message>
<message><source>In metres: the spread (RMS) of the nearby shoreline&#x27;s levels around the surface. It cannot show an error that the whole shoreline shares.</source><translation type="unfinished"/></message>
<message><source>In the DEM&#x27;s own height unit.</source><translation type="unfinished"/></message>
<message><source>In the order of the flood maps, such as 10,100,500.</source><translation type="unfinished"/></message>
<message><source>In the polygons, smaller patches join their largest neighbour. The raster keeps them.</source><translation type="unfinished"/></message>
<message><source>In the raster&#x27;s unit. Empty: the map&#x27;s own threshold, or else the best one.</source><translation type="unfinished"/></message>
<message><source>Inflows</source><translation type="unfinished"/></message>
<message><source>It blends two boosted models, and corrects them locally near the samples. Far from them, one prevails in which more height above water never raises the score. With under 100 samples in a class, it is a logistic regression with the same constraint.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>It finds the smoothest boundary that separates flooded from dry features, and works from 2 labels a class. Settings left empty are chosen automatically, and the log says how. Reference: Gnecco et al. (2017), equation 1. With the Gaussian kernel, the model file contains the feature values of training points, which can be matched to their cells: share it only where you may share the samples.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>It writes SHAP values: each feature&#x27;s share of the cell&#x27;s log-odds. With the base value, they add up to the map of Predict raster. They show what the model does, not what causes floods.

They are exact for the ensemble, boosting and linear models. For other methods they are sampled, which is slow and limited to 100,000 cells.</source><translation type="unfinished"/></message>
<message><source>Its bands are read at the samples. Give either this or feature fields.</source><translation type="unfinished"/></message>
<message><source>Kappa</source><translation type="unfinished"/></message>
<message><source>Keep physical directions</source><translation type="unfinished"/></message>
<message><source>Kernel</source><translation type="unfinished"/></message>
<message><source>Kernel width (sigma)</source><translation type="unfinished"/></message>
<message><source>Known floods</source><translation type="unfinished"/></message>
<message><source>Label field</source><translation type="unfinished"/></message>
<message><source>Larger leaves give smoother maps. Empty: 3, or 1 below 500 samples a class, unless tuned.</source><translation type="unfinished"/></message>
<message><source>Layer to score</source><translation type="unfinished"/></message>
<message><source>Learning curve</source><translation type="unfinished"/></message>
<message><source>Learning curves</source><translation type="unfinished"/></message>
<message><source>Learning rate</source><translation type="unfinished"/></message>
<message><source>Least samples in a leaf</source><translation type="unfinished"/></message>
<message><source>Lines drawn downstream, with strahler, area_km2 and length_m.</source><translation type="unfinished"/></message>
<message><source>Lines that water must follow. They count as streams, and those that enter from outside the DEM as large rivers.</source><translation type="unfinished"/></message>
<message><source>Link weights</source><translation type="unfinished"/></message>
<message><source>Load sample data</source><translation type="unfinished"/></message>
<message><source>Loads a small DEM, floods and assets to try the tools on.</source><translation type="unfinished"/></message>
<message><source>Local models</source><translation type="unfinished"/></message>
<message><source>Loss summary</source><translation type="unfinished"/></message>
<message><source>Low</source><translation type="unfinished"/></message>
<message><source>Low values are flood-prone</source><translation type="unfinished"/></message>
<message><source>Lower bound of the AUC beyond the known floods</source><translation type="unfinished"/></message>
<message><source>Made-up assets</source><translation type="unfinished"/></message>
<message><source>Made-up flood events</source><translation type="unfinished"/></message>
<message><source>Makes a flood-probability map of a whole DEM from floods known in part of it.</source><translation type="unfinished"/></message>
<message><source>Makes a print-ready A4 page of a raster of this plugin, as PDF or PNG.</source><translation type="unfinished"/></message>
<message><source>Map flood susceptibility</source><translation type="unfinished"/></message>
<message><source>Mapped rivers</source><translation type="unfinished"/></message>
<message><source>Memory limit (GB)</source><translation type="unfinished"/></message>
<message><source>Method</source><translation type="unfinished"/></message>
<message><source>Methods</source><translation type="unfinished"/></message>
<message><source>Miss</source><translation type="unfinished"/></message>
<message><source>Model the ground not studied</source><translation type="unfinished"/></message>
<message><source>Moderate</source><translation type="unfinished"/></message>
<message><source>More draws narrow the intervals.</source><translation type="unfinished"/></message>
<message><source>More fit finer detail.</source><translation type="unfinished"/></message>
<message><source>More height above water then never raises the score. It applies to features that have the names of this plugin&#x27;s bands.</source><translation type="unfinished"/></message>
<message><source>More trees give finer steps of probability, and take longer in proportion.</source><translation type="unfinished"/></message>
<message><source>Most kernel centres</source><translation type="unfinished"/></message>
<message><source>Mutual links two points only if each is among the other&#x27;s neighbours.</source><translation type="unfinished"/></message>
<message><source>Name of the flood field</source><translation type="unfinished"/></message>
<message><source>Name of the value field</source><translation type="unfinished"/></message>
<message><source>Name of the x or longitude field</source><translation type="unfinished"/></message>
<message><source>Name of the y or latitude field</source><translation type="unfinished"/></message>
<message><source>Neighbours if adaptive, ground metres if fixed. Empty: the one with the least AICc.</source><translation type="unfinished"/></message>
<message><source>No dry sample lies this near a flood point, and a point on nodata moves up to this far. Empty: 100 m, or two cells if that is more.</source><translation type="unfinished"/></message>
<message><source>No loss</source><translation type="unfinished"/></message>
<message><source>Nodata means</source><translation type="unfinished"/></message>
<message><source>Not assessed</source><translation type="unfinished"/></message>
<message><source>Not flood-prone</source><translation type="unfinished"/></message>
<message><source>Number of points</source><translation type="unfinished"/></message>
<message><source>Number of samples</source><translation type="unfinished"/></message>
<message><source>Number of trees</source><translation type="unfinished"/></message>
<message><source>Numbers of labels</source><translation type="unfinished"/></message>
<message><source>Of Gaussian link weights, in standard deviations of the features. Empty: the median distance to a neighbour.</source><translation type="unfinished"/></message>
<message><source>Of the Gaussian kernel, in standard deviations of the features. Wider is smoother. Empty: chosen automatically.</source><translation type="unfinished"/></message>
<message><source>One HTML file to hand on, with the loss-exceedance curve.</source><translation type="unfinished"/></message>
<message><source>One HTML file to hand on: summary, maps, scores and the record of the run. For a model, its further validation takes about three times as long as training.</source><translation type="unfinished"/></message>
<message><source>One HTML file with the tables and charts.</source><translation type="unfinished"/></message>
<message><source>One layer for each return period, on any grid. Extents can be polygons.</source><translation type="unfinished"/></message>
<message><source>One named band for each feature.</source><translation type="unfinished"/></message>
<message><source>Only the DEM and the known floods are needed. The tool derives terrain features, learns what flooded ground looks like, and maps it everywhere.

AUC is for gaps between the known floods, and AUC_EXTENSION for ground beyond them: 0.5 is guessing and 1 is perfect. The log says how the flood layer was read.

The map screens for ground like that which is known to flood. It is no hydraulic model, and gives neither depths nor annual probabilities.</source><translation type="unfinished"/></message>
<message><source>Only the cells whose centres lie in it. Empty: all.</source><translation type="unfinished"/></message>
<message><source>Only these bands</source><translation type="unfinished"/></message>
<message><source>Out of memory. Use a smaller area, coarser cells or fewer samples.</source><translation type="unfinished"/></message>
<message><source>Outlet</source><translation type="unfinished"/></message>
<message><source>Page</source><translation type="unfinished"/></message>
<message><source>Places that could have reported a flood</source><translation type="unfinished"/></message>
<message><source>Points at cell centres.</source><translation type="unfinished"/></message>
<message><source>Points to draw: half flooded, half dry.</source><translation type="unfinished"/></message>
<message><source>Points where rivers enter</source><translation type="unfinished"/></message>
<message><source>Points with a value.</source><translation type="unfinished"/></message>
<message><source>Points with similar terrain are linked, and linked points must get similar scores. Unlabeled points are those that you give and the samples whose label is NULL; if there are none, they are drawn from the stack. Reference: Gnecco et al. (2017), equation 7. With the Gaussian kernel, the model file contains the feature values of training points, which can be matched to their cells: share it only where you may share the samples.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>Points within the simulated floods.</source><translation type="unfinished"/></message>
<message><source>Points, footprints, or a table with coordinates, in any CRS.</source><translation type="unfinished"/></message>
<message><source>Points, lines, polygons or a table.</source><translation type="unfinished"/></message>
<message><source>Points, lines, polygons, a table with coordinates, or a raster of counts per cell, in any CRS. Empty: the table gives km² and percent of the mapped land.</source><translation type="unfinished"/></message>
<message><source>Points, polygons or table rows with a label: drawn by the sampling tools, or your own.</source><translation type="unfinished"/></message>
<message><source>Polygons to draw within. Empty: the whole stack.</source><translation type="unfinished"/></message>
<message><source>Polygons to report by.</source><translation type="unfinished"/></message>
<message><source>Polygons with a field for each factor.</source><translation type="unfinished"/></message>
<message><source>Polygons&#x27; scores as a raster</source><translation type="unfinished"/></message>
<message><source>Polygons, or a raster&#x27;s cells above 0, that count as neither flooded nor dry, such as permanent water.</source><translation type="unfinished"/></message>
<message><source>Polygons, or a raster&#x27;s cells above 0. Unflooded land inside is dry; land outside is not studied. Empty: the hull around the floods, unless the flood layer marks dry land itself.</source><translation type="unfinished"/></message>
<message><source>Polygons, such as Catchment factors makes.</source><translation type="unfinished"/></message>
<message><source>Precision</source><translation type="unfinished"/></message>
<message><source>Predict points, polygons or rows</source><translation type="unfinished"/></message>
<message><source>Predict raster</source><translation type="unfinished"/></message>
<message><source>Puts features with a long tail, such as contributing area, on a logarithm-like scale (asinh). Never done with a penalty of 0.</source><translation type="unfinished"/></message>
<message><source>Random seed</source><translation type="unfinished"/></message>
<message><source>Rarer than</source><translation type="unfinished"/></message>
<message><source>Raster</source><translation type="unfinished"/></message>
<message><source>Raster or field values that mean flooded, such as 1,2 or A,AE or &gt;0.5 or 2..4.</source><translation type="unfinished"/></message>
<message><source>Rasters of classes, such as land cover or soil.</source><translation type="unfinished"/></message>
<message><source>Rasters of numbers, such as rainfall or NDVI, in any CRS and cell size.</source><translation type="unfinished"/></message>
<message><source>Recall</source><translation type="unfinished"/></message>
<message><source>Report</source><translation type="unfinished"/></message>
<message><source>Return period without loss (years)</source><translation type="unfinished"/></message>
<message><source>Return periods (years)</source><translation type="unfinished"/></message>
<message><source>Ridge penalty</source><translation type="unfinished"/></message>
<message><source>Rightly dry</source><translation type="unfinished"/></message>
<message><source>Rising values, or shares (0 to 1) of the floods or the area below each break. Empty: 0.02, 0.1, 0.25, 0.5 for flood capture, else 0.2, 0.4, 0.6, 0.8. With Automatic, they are shares of the floods.</source><translation type="unfinished"/></message>
<message><source>Rivers that enter the DEM</source><translation type="unfinished"/></message>
<message><source>Rivers that the flood map covers</source><translation type="unfinished"/></message>
<message><source>Rule</source><translation type="unfinished"/></message>
<message><source>Runoff coefficient (0 to 1)</source><translation type="unfinished"/></message>
<message><source>SHAP values</source><translation type="unfinished"/></message>
<message><source>Sample DEM</source><translation type="unfinished"/></message>
<message><source>Sample catchments</source><translation type="unfinished"/></message>
<message><source>Sample flooded and dry points</source><translation type="unfinished"/></message>
<message><source>Sample unlabeled points</source><translation type="unfinished"/></message>
<message><source>Samples</source><translation type="unfinished"/></message>
<message><source>Scored layer</source><translation type="unfinished"/></message>
<message><source>Scores</source><translation type="unfinished"/></message>
<message><source>Scores any susceptibility raster against known floods.</source><translation type="unfinished"/></message>
<message><source>Scores several methods on the same held-out samples, and saves the best.</source><translation type="unfinished"/></message>
<message><source>Screen a DEM without flood data</source><translation type="unfinished"/></message>
<message><source>Screen factors</source><translation type="unfinished"/></message>
<message><source>Shows whether more labels, or more unlabeled points, would improve the map.</source><translation type="unfinished"/></message>
<message><source>Shows why each cell has its value, and which features drive it most.</source><translation type="unfinished"/></message>
<message><source>Shrinks the coefficients of the standardised features, which steadies them where samples are few or features alike. 0: the textbook model.</source><translation type="unfinished"/></message>
<message><source>Side of the validation blocks (m)</source><translation type="unfinished"/></message>
<message><source>Simulated depths, 10 years</source><translation type="unfinished"/></message>
<message><source>Simulated depths, 100 years</source><translation type="unfinished"/></message>
<message><source>Simulated depths, 500 years</source><translation type="unfinished"/></message>
<message><source>Simulated floods</source><translation type="unfinished"/></message>
<message><source>Single bands, instead of a feature set.</source><translation type="unfinished"/></message>
<message><source>Size of delineated catchments (km²)</source><translation type="unfinished"/></message>
<message><source>Smallest polygon (cells)</source><translation type="unfinished"/></message>
<message><source>Smoothness (gamma A)</source><translation type="unfinished"/></message>
<message><source>Smoothness along the graph (gamma I)</source><translation type="unfinished"/></message>
<message><source>Spatial blocks show how well a method fills gaps in a flood map, and regions how well it extends one. Random folds and the 80/20 split flatter, and are there for comparison with publications.

The best single-feature threshold and elevation alone are always added as baselines. Each method is fitted 26 times, so start with fewer samples or validations for the geographically weighted ones.</source><translation type="unfinished"/></message>
<message><source>Spreading favours rare kinds of terrain, and puts half of the points on valley floors (the lowest fifth by HAND). Uniform gives every cell the same chance.</source><translation type="unfinished"/></message>
<message><source>Standardise the features</source><translation type="unfinished"/></message>
<message><source>Streams</source><translation type="unfinished"/></message>
<message><source>Streams start at (km²)</source><translation type="unfinished"/></message>
<message><source>Strongest driver</source><translation type="unfinished"/></message>
<message><source>Study area</source><translation type="unfinished"/></message>
<message><source>Susceptibility map</source><translation type="unfinished"/></message>
<message><source>Tabulates each factor&#x27;s collinearity, information and frequency ratios.</source><translation type="unfinished"/></message>
<message><source>Takes the catchments that hold a flood, and as many others at random.</source><translation type="unfinished"/></message>
<message><source>Terrain features</source><translation type="unfinished"/></message>
<message><source>Terrain screening</source><translation type="unfinished"/></message>
<message><source>Test share of the split</source><translation type="unfinished"/></message>
<message><source>The address of a running cluster, such as tcp://127.0.0.1:8786. Its workers need access to the stack. Empty: this computer.</source><translation type="unfinished"/></message>
<message><source>The address of a running cluster, such as tcp://127.0.0.1:8786. Its workers need access to the work directory. Empty: this computer.</source><translation type="unfinished"/></message>
<message><source>The assets in their order, with zone, zone_name, zone_range and any district.</source><translation type="unfinished"/></message>
<message><source>The assets with depth_&lt;years&gt;, loss_&lt;years&gt;, annual_loss and curve.</source><translation type="unfinished"/></message>
<message><source>The bands lower and upper: a 90% interval for each cell&#x27;s value. It widens where models disagree, far from the known floods, and on unfamiliar terrain.</source><translation type="unfinished"/></message>
<message><source>The catchment of each point beyond the DEM. Empty: estimated from the valley.</source><translation type="unfinished"/></message>
<message><source>The chance of flooding in any one year, from 0 to 1.</source><translation type="unfinished"/></message>
<message><source>The contributing area from which a cell is a stream. Empty: that of 1,000 cells.</source><translation type="unfinished"/></message>
<message><source>The cut lies where the false-positive rate plus the false-negative rate is least. The model needs only that one band.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>The default model learns each period&#x27;s flood, and maps the rest of the DEM. A last band, &quot;modelled&quot;, is 1 there. The rivers, the inflows and the seed serve only this.</source><translation type="unfinished"/></message>
<message><source>The depth of a design storm, by default over 24 hours. It gives rainfall and peak discharge.</source><translation type="unfinished"/></message>
<message><source>The drawn catchments, with all their fields.</source><translation type="unfinished"/></message>
<message><source>The ensemble is the most accurate, and adapts to the amount of evidence.</source><translation type="unfinished"/></message>
<message><source>The factor on each tree. A smaller one is smoother, and needs more trees.</source><translation type="unfinished"/></message>
<message><source>The field label is 1 or 0, and area_wt says how many catchments each stands for.

For flood events as points, all the catchments count as studied unless you give a study area. Events do not show how many catchments flood, so area_wt is then empty, and a model gives a relative score.</source><translation type="unfinished"/></message>
<message><source>The fields to learn from. Leave out ids and coordinates: they often give the label away.</source><translation type="unfinished"/></message>
<message><source>The first of them, in the order listed, decides which method is best.</source><translation type="unfinished"/></message>
<message><source>The ground along the shoreline gives the water level. Separate water bodies and the two sides of a dike keep their own levels. A border with land that was not studied is no shoreline.

The extent can be polygons, a satellite mask, or a probability map of this plugin, which is cut at 0.5 unless Flooded values says otherwise.

This is screening, not hydraulics: it knows nothing of flow, culverts or failing defences.</source><translation type="unfinished"/></message>
<message><source>The group of features that moves the cell&#x27;s value most, up or down.</source><translation type="unfinished"/></message>
<message><source>The input, in its order.</source><translation type="unfinished"/></message>
<message><source>The label values that mean flooded, if they are not 1, yes or true.</source><translation type="unfinished"/></message>
<message><source>The land that the simulation covers.</source><translation type="unfinished"/></message>
<message><source>The log-odds of flooding are a weighted sum of the features. The log and the report give the coefficients and odds ratios.

AUC is measured on spatial blocks that training did not see, and the same held-out predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the labeled ground to the other. The saved model is then fitted on all samples.</source><translation type="unfinished"/></message>
<message><source>The loss rises from 0 here to that of the most frequent map.</source><translation type="unfinished"/></message>
<message><source>The maps hold</source><translation type="unfinished"/></message>
<message><source>The other files of a DEM that came in tiles. They are joined with the DEM.</source><translation type="unfinished"/></message>
<message><source>The page has a title, the map over a hillshade, a legend with ranges, a scale bar, a north arrow, and what the values mean. A raster in degrees is drawn in its UTM zone.</source><translation type="unfinished"/></message>
<message><source>The raster may come from any tool, and hold probabilities, classes or an index. Every studied cell counts once. The Brier score and the calibration error need values from 0 to 1.

Use floods that the map was not made from: scores on its own training floods flatter it.</source><translation type="unfinished"/></message>
<message><source>The report&#x27;s figures, each as SVG and PNG (300 dpi), with its data as CSV.</source><translation type="unfinished"/></message>
<message><source>The same seed gives the same result.</source><translation type="unfinished"/></message>
<message><source>The share of rain that runs off. It scales all peak discharges alike.</source><translation type="unfinished"/></message>
<message><source>The share of the land that each sample stands for. It enters calibration and scores, not fitting. Empty: area_wt, if present.</source><translation type="unfinished"/></message>
<message><source>The share of the studied land that floods, if you know it better than the samples do. It turns a relative score into a probability.</source><translation type="unfinished"/></message>
<message><source>The stack&#x27;s bands, then the factors&#x27;.</source><translation type="unfinished"/></message>
<message><source>The ten factors of Yao et al. (2023): mean slope, elevation, wetness index, rainfall, NDVI and distance to the nearest river; the shape factor (area over the squared longest flow path); that path&#x27;s gradient; the time of concentration (Kirpich, in minutes); and the peak discharge (rational method, in m³/s per km²).

A factor whose input you do not give is left out.</source><translation type="unfinished"/></message>
<message><source>The terrain is real: USGS heights near Jacksboro, Tennessee. The floods are simulated, and the events and assets made up, so they show the workflow and say nothing about accuracy or about that place.</source><translation type="unfinished"/></message>
<message><source>The time within which the design rainfall falls.</source><translation type="unfinished"/></message>
<message><source>The weight of the classifier&#x27;s norm. Larger is smoother. Empty: chosen automatically.</source><translation type="unfinished"/></message>
<message><source>Their mean area. Empty: that of 200 cells.</source><translation type="unfinished"/></message>
<message><source>They are always routed, and replace the detected inflows near them.</source><translation type="unfinished"/></message>
<message><source>They show what kinds of terrain there are, and which are alike. Their label is NULL.</source><translation type="unfinished"/></message>
<message><source>Title</source><translation type="unfinished"/></message>
<message><source>Title of the report</source><translation type="unfinished"/></message>
<message><source>Tolerance of flood points (m)</source><translation type="unfinished"/></message>
<message><source>Train GW logistic regression</source><translation type="unfinished"/></message>
<message><source>Train GW random forest</source><translation type="unfinished"/></message>
<message><source>Train Laplacian SVM</source><translation type="unfinished"/></message>
<message><source>Train SVM</source><translation type="unfinished"/></message>
<message><source>Train ensemble</source><translation type="unfinished"/></message>
<message><source>Train gradient boosting</source><translation type="unfinished"/></message>
<message><source>Train logistic regression</source><translation type="unfinished"/></message>
<message><source>Train random forest</source><translation type="unfinished"/></message>
<message><source>Train threshold</source><translation type="unfinished"/></message>
<message><source>Trains a Laplacian SVM, which learns from few labels and many unlabeled points.</source><translation type="unfinished"/></message>
<message><source>Trains a geographically weighted logistic regression, whose coefficients vary by place.</source><translation type="unfinished"/></message>
<message><source>Trains a geographically weighted random forest: a forest of its own for each place.</source><translation type="unfinished"/></message>
<message><source>Trains a logistic regression, the simplest model to explain.</source><translation type="unfinished"/></message>
<message><source>Trains a random forest.</source><translation type="unfinished"/></message>
<message><source>Trains a support vector machine, which does well with few labels.</source><translation type="unfinished"/></message>
<message><source>Trains gradient-boosted trees.</source><translation type="unfinished"/></message>
<message><source>Trains the default model, the most accurate in gaps and beyond the known floods.</source><translation type="unfinished"/></message>
<message><source>Trees at each location</source><translation type="unfinished"/></message>
<message><source>True flooded share (0 to 1)</source><translation type="unfinished"/></message>
<message><source>Tune leaves and splits</source><translation type="unfinished"/></message>
<message><source>Turns a flood extent into water level and depth.</source><translation type="unfinished"/></message>
<message><source>Turns flood maps of several return periods into each cell&#x27;s annual probability.</source><translation type="unfinished"/></message>
<message><source>Uncertainty</source><translation type="unfinished"/></message>
<message><source>Unit of the depths or water levels</source><translation type="unfinished"/></message>
<message><source>Unit of the heights</source><translation type="unfinished"/></message>
<message><source>Unlabeled points</source><translation type="unfinished"/></message>
<message><source>Upstream area field (km²)</source><translation type="unfinished"/></message>
<message><source>Valid polygons without gaps or overlaps, with zone, name and range.</source><translation type="unfinished"/></message>
<message><source>Validation folds</source><translation type="unfinished"/></message>
<message><source>Validations</source><translation type="unfinished"/></message>
<message><source>Values that mean dry. All other values are then not studied.</source><translation type="unfinished"/></message>
<message><source>Vector layers, such as roads. Each gives a band of distances in metres.</source><translation type="unfinished"/></message>
<message><source>Vegetation index (NDVI)</source><translation type="unfinished"/></message>
<message><source>Very high</source><translation type="unfinished"/></message>
<message><source>Very low</source><translation type="unfinished"/></message>
<message><source>Water leaves at the edge, at nodata that reaches the edge, and into the sea. It crosses enclosed voids and seams between tiles. On flats it keeps to the original low ground.

The fill equals priority-flood, and directions are D8.</source><translation type="unfinished"/></message>
<message><source>Water level</source><translation type="unfinished"/></message>
<message><source>Weight field</source><translation type="unfinished"/></message>
<message><source>Weights each class&#x27;s errors by its rarity. It changes nothing for balanced samples.</source><translation type="unfinished"/></message>
<message><source>Whatever its fields say.</source><translation type="unfinished"/></message>
<message><source>Whatever its fields say. For a raster, such as water levels: every cell that has a value.</source><translation type="unfinished"/></message>
<message><source>Where rivers enter the DEM, with area_km2, and whether it is estimated and routed.</source><translation type="unfinished"/></message>
<message><source>Whether land that the flood layer marks as flooded is at least High, whatever the model says. Probabilities and scores stay the model&#x27;s own.</source><translation type="unfinished"/></message>
<message><source>Width of the link weights (t)</source><translation type="unfinished"/></message>
<message><source>With a stack, features are read at each point, or at a point on each line or polygon. Without one, they come from the fields that have the features&#x27; names.

The output adds probability, flood_prone, applicable (0 where the row is unlike the training samples), and prob_lower and prob_upper (a 90% interval). They are NULL where a feature has no value.</source><translation type="unfinished"/></message>
<message><source>With at least as many as there are points, the solution is exact. Empty: exact up to 3,000 points, and at most 1,000 centres beyond.</source><translation type="unfinished"/></message>
<message><source>With the flood model, it scores buildings or addresses at once.</source><translation type="unfinished"/></message>
<message><source>Work directory</source><translation type="unfinished"/></message>
<message><source>Your own catchments</source><translation type="unfinished"/></message>
<message><source>Your own curves</source><translation type="unfinished"/></message>
<message><source>Zone of known floods</source><translation type="unfinished"/></message>
<message><source>Zone polygons</source><translation type="unfinished"/></message>
<message><source>Zones</source><translation type="unfinished"/></message>
<message><source>a year</source><translation type="unfinished"/></message>
<message><source>assets,buildings,population,roads,insurance,portfolio,value at risk,zonal</source><translation type="unfinished"/></message>
<message><source>benchmark,cross-validation,accuracy,auc,select,best,baseline</source><translation type="unfinished"/></message>
<message><source>damage,aal,ead,insurance,portfolio,risk,vulnerability,exceedance</source><translation type="unfinished"/></message>
<message><source>example,demo,tutorial,test data</source><translation type="unfinished"/></message>
<message><source>few labels,sample size,semi-supervised,experiment,accuracy</source><translation type="unfinished"/></message>
<message><source>hand,gfi,slope,curvature,twi,dem,morphometry,stack,conditioning factors</source><translation type="unfinished"/></message>
<message><source>hydrology,fill sinks,flow direction,flow accumulation,d8,streams,strahler,channels</source><translation type="unfinished"/></message>
<message><source>inundation,water surface,water level,fwdet,satellite,sar</source><translation type="unfinished"/></message>
<message><source>neighbours</source><translation type="unfinished"/></message>
<message><source>predict,apply,probability,map,classify,inference</source><translation type="unfinished"/></message>
<message><source>predict,apply,score,addresses,portfolio,catchments,table,features</source><translation type="unfinished"/></message>
<message><source>print,pdf,png,layout,page,legend,cartography</source><translation type="unfinished"/></message>
<message><source>rainfall,ndvi,land cover,soil,distance,align,resample,stack,conditioning factors</source><translation type="unfinished"/></message>
<message><source>return period,aep,exceedance,frequency,fema,depth grid,insurance</source><translation type="unfinished"/></message>
<message><source>semi-supervised,random,points,manifold,stratified</source><translation type="unfinished"/></message>
<message><source>shap,shapley,explain,why,driver,attribution,xai</source><translation type="unfinished"/></message>
<message><source>susceptibility,hazard,probability,floodplain,machine learning,dem,one step</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,default,boosting,monotonic,extrapolation</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,gbm,gbdt,xgboost,lightgbm,trees</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,gwlr,gwr,geographically weighted,local</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,gwrf,geographically weighted,local,trees</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,hand,gfi,baseline,index</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,lapsvm,semi-supervised,manifold,kernel,few labels</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,lr,logit,odds ratio</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,rf,trees</source><translation type="unfinished"/></message>
<message><source>train,fit,classifier,model,machine learning,support vector machine,kernel,few labels</source><translation type="unfinished"/></message>
<message><source>training,flash flood,events,inventory,watershed,basin,balanced</source><translation type="unfinished"/></message>
<message><source>training,points,labels,inventory,random,balanced</source><translation type="unfinished"/></message>
<message><source>ungauged,no data,gfi,geomorphic,hand,screening,floodplain</source><translation type="unfinished"/></message>
<message><source>validate,accuracy,roc,auc,confusion,hits,misses,false alarms</source><translation type="unfinished"/></message>
<message><source>vif,multicollinearity,correlation,mutual information,frequency ratio,thesis</source><translation type="unfinished"/></message>
<message><source>watershed,basin,delineate,flash flood,kirpich,time of concentration,zonal</source><translation type="unfinished"/></message>
<message><source>zoning,classes,reclassify,jenks,natural breaks,quantiles,planning</source><translation type="unfinished"/></message>
</context>
</TS>
